"""Remove deleted and replaced text from an index's files now."""

import argparse


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("index", metavar="INDEX", help="an index's folder")


def run(arguments: argparse.Namespace) -> None:
    from bothways import compact

    compact(arguments.index)
