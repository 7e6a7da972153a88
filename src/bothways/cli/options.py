"""The options that stand for a search's options."""

import argparse
from typing import TYPE_CHECKING, Any

from bothways.cli.output import add_json_argument
from bothways.cli.settings import json_object
from bothways.cli.targets import add_target_arguments
from bothways.errors import InputError

if TYPE_CHECKING:
    from bothways import Rerank

# Each has the name of the option of `Index.search` that it gives.
PLAIN_OPTIONS = "mode where fusion weights depth offset min_relevance diversity passages context fuzzy exact"


def add_search_arguments(parser: argparse.ArgumentParser, k: int) -> None:
    parser.add_argument("query", metavar="QUERY", help="what to look for; put -- before one that starts with -")
    parser.add_argument("-k", type=int, default=k, metavar="N", help=f"how many hits (default: {k})")
    add_json_argument(parser)
    group = parser.add_argument_group("ranking")
    group.add_argument("--fusion", choices=("adaptive", "zscore", "minmax", "rrf"), help="default: adaptive")
    group.add_argument("--rrf-k", type=float, metavar="K", help="fuse by RRF with this k (default: 60)")
    group.add_argument("--weights", type=_weights, metavar="K,S", help="of the keyword and semantic arms, as 1,2")
    group.add_argument("--offset", type=int, metavar="N", help="how many hits to skip")
    group.add_argument("--min-relevance", type=float, metavar="R", help="leave out hits below this, from 0 to 1")
    group.add_argument("--diversity", type=float, metavar="D", help="move near repeats down, from 0 to 1")
    group.add_argument("--passages", action="store_true", help="rank passages, not documents")
    group.add_argument("--context", type=int, metavar="N", help="add this many neighbouring passages on each side")
    group.add_argument("--no-fuzzy", dest="fuzzy", action="store_false", help="do not correct unknown words")
    add_candidate_arguments(group)
    add_rerank_arguments(parser)
    add_target_arguments(parser)


def add_candidate_arguments(group: "argparse._ActionsContainer") -> None:
    group.add_argument("--where", type=json_object, metavar="JSON", help='a filter, as {"year": {"$gte": 2020}}')
    group.add_argument("--depth", type=int, metavar="N", help="how many documents each arm nominates (default: 100)")
    group.add_argument("--exact", action="store_true", help="scan every vector")


def add_rerank_arguments(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("reranking (any of these turns it on)")
    group.add_argument("--rerank", action="store_true", help="order the best hits again with a cross-encoder")
    group.add_argument("--reranker", metavar="MODEL", help="the cross-encoder's name or folder")
    group.add_argument("--rerank-depth", type=int, metavar="N", help="how many hits it reads (default: 20)")
    group.add_argument("--no-blend", action="store_true", help="order them by the cross-encoder alone")


def options_of(arguments: argparse.Namespace) -> dict[str, Any]:
    """Keyword arguments for a search, checked now so that a mistake does not wait for the indexing."""
    from bothways import RRF
    from bothways.search.options import Options

    given = vars(arguments)
    options = {name: given[name] for name in PLAIN_OPTIONS.split() if given.get(name) is not None}
    if given.get("rrf_k") is not None:
        if options.get("fusion", "rrf") != "rrf":
            raise InputError(f"--rrf-k goes with --fusion rrf, not {options['fusion']}")
        options["fusion"] = RRF(arguments.rrf_k)
    if rerank := _rerank_of(arguments):
        options["rerank"] = rerank
    Options.of(given.get("k", 1), options)
    return options


def _rerank_of(arguments: argparse.Namespace) -> "Rerank | None":
    from bothways import Rerank

    given = {"model": arguments.reranker, "depth": arguments.rerank_depth}
    given = {name: value for name, value in given.items() if value is not None}
    return Rerank(**given, blend=not arguments.no_blend) if arguments.rerank or arguments.no_blend or given else None


def _weights(text: str) -> tuple[float, float]:
    try:
        keyword, semantic = map(float, text.split(","))
    except ValueError:
        raise argparse.ArgumentTypeError(f"expected two numbers, such as 0.4,0.6, not {text!r:.80}") from None
    return keyword, semantic
