"""Serve a search page and an HTTP API."""

import argparse
import gc
import os
from pathlib import Path
from typing import TYPE_CHECKING

from bothways.cli.output import counted, note
from bothways.cli.refreshing import add_refresh_argument, refreshed_target
from bothways.cli.targets import add_target_arguments, is_index
from bothways.errors import InputError, ModelError

if TYPE_CHECKING:
    from bothways import Index


def configure(parser: argparse.ArgumentParser) -> None:
    add_target_arguments(parser)
    add_refresh_argument(parser)
    parser.add_argument("--port", type=int, default=8000, metavar="N", help="0 takes a free one (default: 8000)")
    parser.add_argument("--write", action="store_true", help="let requests add, update and delete documents")
    rerank = parser.add_mutually_exclusive_group()
    rerank.add_argument("--reranker", metavar="MODEL", help="the cross-encoder that requests may switch on")
    rerank.add_argument("--no-rerank", action="store_true", help="load no cross-encoder")
    access = parser.add_argument_group("access (the token is read from BOTHWAYS_TOKEN, or from a file)")
    access.add_argument("--host", default="127.0.0.1", metavar="ADDRESS", help="any but loopback needs a token")
    access.add_argument("--token-file", type=Path, metavar="FILE", help="a file that holds the token")
    access.add_argument("--allow-host", action="append", default=[], metavar="NAME", help="a name the server goes by")
    access.add_argument("--allow-origin", action="append", default=[], metavar="URL", help="a site that may call it")


def run(arguments: argparse.Namespace) -> None:
    from bothways.server import create_app, listen, serve, url_of

    token, hosts = checked_access(arguments)
    if arguments.write and not any(map(is_index, arguments.targets)):
        raise InputError(
            "--write needs an index. Files are served from a cache that mirrors them, where writes would be lost. "
            "Make one with: bothways index INDEX SOURCE..."
        )
    # The port comes first, so that a busy one is not found out after an hour of indexing.
    with (
        listen(arguments.host, arguments.port) as listener,
        refreshed_target(arguments, writable=arguments.write) as index,
    ):
        rerank = arguments.reranker or (not arguments.no_rerank and _has_default_reranker(index))
        app = create_app(
            index, writable=arguments.write, rerank=rerank, token=token, hosts=hosts, origins=arguments.allow_origin
        )
        manner = "" if arguments.write else ", read-only,"
        print(f"Serving {counted(len(index), 'document')}{manner} at {url_of(listener)}", flush=True)
        gc.freeze()  # full collections would otherwise walk the libraries' objects, and stall every request
        serve(app, listener)


def checked_access(arguments: argparse.Namespace) -> tuple[str | None, list[str]]:
    """The token, and the names that the server goes by."""
    from bothways.server.guard import TOKEN_ADVICE, Access, is_loopback

    token = os.environ.get("BOTHWAYS_TOKEN")
    if arguments.token_file:
        token = arguments.token_file.expanduser().read_text("utf-8-sig", errors="replace").strip()
    hosts = list(arguments.allow_host)
    if not is_loopback(arguments.host):
        if token is None:
            raise InputError(f"--host {arguments.host} is open to other machines, so it needs a token. {TOKEN_ADVICE}")
        if arguments.host and ":" not in arguments.host:
            hosts.append(arguments.host)
    Access(token, hosts, arguments.allow_origin)  # raises now what create_app would raise after the indexing
    return token, hosts


def _has_default_reranker(index: "Index") -> bool:
    """Whoever does without an encoder wants no model. Whoever cannot fetch this one can still search."""
    if index.info()["encoder"] is None:
        return False
    try:
        index.warm(rerank=True)
    except ModelError as error:
        note(f"serving without a reranker: {error}")
        return False
    return True
