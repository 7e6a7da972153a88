"""Copy an index between a folder and a Solr cluster, either way, without encoding again."""

import argparse

from bothways.cli.output import add_json_argument, counted, following, print_json
from bothways.text.display import harmless


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("source", metavar="SOURCE", help="an index's folder, or a Solr URL")
    parser.add_argument("destination", metavar="DESTINATION", help="a new index, or an earlier copy to go on with")
    add_json_argument(parser)


def run(arguments: argparse.Namespace) -> None:
    from dataclasses import asdict

    from bothways.copying import copy

    with following("Copying", "documents") as progress:
        report = copy(arguments.source, arguments.destination, progress=progress)
    if arguments.json:
        print_json(asdict(report))
    else:
        already = f"; {report.unchanged:,} more were there already" if report.unchanged else ""
        print(f"Copied {counted(report.copied, 'document')} to {harmless(report.destination)}{already}.")
