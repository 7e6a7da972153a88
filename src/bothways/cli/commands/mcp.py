"""Give an AI assistant read-only search and fetch tools, by MCP over stdio."""

import argparse
import threading
from concurrent.futures import Future, wait
from typing import TYPE_CHECKING

from bothways.cli.output import note
from bothways.cli.refreshing import add_refresh_argument, refreshed_target
from bothways.cli.targets import add_target_arguments

if TYPE_CHECKING:
    from bothways import Index

OPENING_SECONDS = 3  # enough to find a mistake in the arguments, and less than any client waits
CLOSING_SECONDS = 1


def configure(parser: argparse.ArgumentParser) -> None:
    add_target_arguments(parser)
    add_refresh_argument(parser)
    parser.add_argument("--about", metavar="TEXT", help='what the documents are, such as "the team\'s handbook"')
    parser.add_argument("--rerank", action="store_true", help="order the best hits again, with a cross-encoder")


def run(arguments: argparse.Namespace) -> None:
    from bothways.mcp import create_server

    opening: Future[Index] = Future()
    finished = threading.Event()

    def hold_open() -> None:
        try:
            with refreshed_target(arguments) as index:
                index.warm(arguments.rerank)
                opening.set_result(index)
                finished.wait()
        except Exception as error:
            if not opening.done():
                opening.set_exception(error)

    # A client gives up on a server that is silent while it indexes a large folder, so that goes on behind.
    thread = threading.Thread(target=hold_open, name="bothways-open", daemon=True)
    thread.start()
    try:
        if wait([opening], OPENING_SECONDS).done:
            opening.result()
        else:
            note("the index is not ready yet; tools will say so until it is")
        create_server(opening, about=arguments.about, rerank=arguments.rerank).run()
        if opening.done():
            opening.result()
    finally:
        finished.set()
        thread.join(CLOSING_SECONDS)
