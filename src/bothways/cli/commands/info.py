"""Show an index's size and settings."""

import argparse
import json
from typing import Any

from bothways.cli.output import add_json_argument, print_json, print_pairs, readable_size


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("index", metavar="INDEX", help="an index's folder, or a Solr URL")
    add_json_argument(parser)


def run(arguments: argparse.Namespace) -> None:
    from bothways.maintenance import info

    facts = info(arguments.index)
    if arguments.json:
        print_json(facts)
    else:
        print_pairs([("size", readable_size(v)) if name == "bytes" else (name, _shown(v)) for name, v in facts.items()])


def _shown(value: Any) -> str:
    match value:
        case bool():
            return "yes" if value else "no"
        case int():
            return f"{value:,}"
        case list() | dict() if value:
            return json.dumps(value, ensure_ascii=False)
        case str() | float():
            return str(value)
    return "none"
