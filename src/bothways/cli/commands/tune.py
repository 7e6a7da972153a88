"""Fit an index's ranking to relevance judgements, and store it if it wins on held-out queries."""

import argparse

from bothways.cli.output import add_json_argument, following, print_json
from bothways.errors import InputError


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("index", metavar="INDEX", help="an index's folder, or a Solr URL")
    parser.add_argument("queries", nargs="?", metavar="QUERIES", help="JSON Lines, JSON, TSV or CSV")
    parser.add_argument("qrels", nargs="?", metavar="QRELS", help="judgements, as BEIR's TSV or TREC's")
    parser.add_argument("--folds", type=int, default=5, metavar="N", help="of the cross-validation (default: 5)")
    parser.add_argument("--seed", type=int, default=0, help="of the folds and the bootstrap (default: 0)")
    parser.add_argument("--dry-run", action="store_true", help="report, and store nothing")
    parser.add_argument("--reset", action="store_true", help="go back to the ranking that bothways ships")
    add_json_argument(parser)


def run(arguments: argparse.Namespace) -> None:
    from bothways import Index
    from bothways.evaluation import tune

    if arguments.reset and (arguments.queries or arguments.dry_run):
        raise InputError("--reset takes only the index: bothways tune INDEX --reset")
    if not arguments.reset and not arguments.qrels:
        raise InputError("Tuning needs queries and judgements: bothways tune INDEX QUERIES QRELS")
    Index(arguments.index, read_only=True).close()  # opening to write would create an index that is missing
    with Index(arguments.index, read_only=arguments.dry_run) as index:
        if arguments.reset:
            was_tuned = index.tuning is not None
            index.set_tuning(None)
            facts, text = {"reset": was_tuned}, "The tuning is removed." if was_tuned else "The index was not tuned."
        else:
            options = {"folds": arguments.folds, "seed": arguments.seed, "store": not arguments.dry_run}
            with following("Tuning", "steps") as progress:
                tuning = tune(index, arguments.queries, arguments.qrels, progress=progress, **options)
            facts, text = tuning.to_dict(), str(tuning)
    if arguments.json:
        print_json(facts)
    else:
        print(text)
