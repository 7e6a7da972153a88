"""Search files, folders or an index."""

import argparse

from bothways.cli.options import add_search_arguments, options_of
from bothways.cli.output import note, print_json
from bothways.cli.targets import open_target


def configure(parser: argparse.ArgumentParser) -> None:
    add_search_arguments(parser, k=10)
    parser.add_argument("--mode", choices=("hybrid", "keyword", "semantic"), help="default: hybrid")
    parser.add_argument("--full", action="store_true", help="show each hit's whole passage")
    parser.add_argument("--explain", action="store_true", help="say why each hit stands where it does")


def run(arguments: argparse.Namespace) -> None:
    from bothways.cli.hits import INDENT, shown, wants_colour

    options = options_of(arguments)
    with open_target(arguments) as index:
        hits = index.search(arguments.query, arguments.k, **options)
        reasons = [index.explain(arguments.query, hit.id, **options) if arguments.explain else None for hit in hits]
        if not hits and not arguments.json:
            note("no hits" if len(index) else "no hits: there are no documents to search")
    if arguments.json:
        extras = [{"explanation": reason.to_dict()} if reason else {} for reason in reasons]
        print_json([hit.to_dict() | extra for hit, extra in zip(hits, extras, strict=True)])
        return
    for number, (hit, reason) in enumerate(zip(hits, reasons, strict=True)):
        rank = options.get("offset", 0) + number + 1
        print("\n" * (number > 0) + shown(rank, hit, colour=wants_colour(), in_full=arguments.full))
        for line in str(reason).splitlines()[1:] if reason else ():
            print(INDENT + line)
