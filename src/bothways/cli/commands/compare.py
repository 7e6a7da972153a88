"""Show keyword, semantic and hybrid results side by side."""

import argparse

from bothways.cli.options import add_search_arguments, options_of
from bothways.cli.output import print_json
from bothways.cli.targets import open_target


def configure(parser: argparse.ArgumentParser) -> None:
    add_search_arguments(parser, k=3)


def run(arguments: argparse.Namespace) -> None:
    options = options_of(arguments)
    with open_target(arguments) as index:
        comparison = index.compare(arguments.query, arguments.k, **options)
    if arguments.json:
        print_json(comparison.to_dict())
    else:
        print(comparison)
