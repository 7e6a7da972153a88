"""Keep the cached index of files up to date while a command serves it."""

import argparse
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from bothways.arguments import number
from bothways.cli.output import note
from bothways.cli.syncing import columns_of, existing_paths
from bothways.cli.targets import is_index, open_target
from bothways.errors import BothwaysError

if TYPE_CHECKING:
    from bothways import Index


def add_refresh_argument(parser: argparse.ArgumentParser) -> None:
    text = "how often to look for changes in the files; 0 for never (default: 60)"
    parser.add_argument("--refresh", type=float, default=60, metavar="SECONDS", help=text)


@contextmanager
def refreshed_target(arguments: argparse.Namespace, *, writable: bool = False) -> Iterator["Index"]:
    pause = number("--refresh", arguments.refresh, 0, 1e6)
    paths = existing_paths(arguments.targets) if pause and not any(map(is_index, arguments.targets)) else []
    stopped = threading.Event()

    def refresh(index: "Index") -> None:
        while not stopped.wait(pause):
            try:
                index.sync(*paths, **columns_of(arguments))  # type: ignore[arg-type]
            except (BothwaysError, OSError, RuntimeError) as error:
                if not stopped.is_set():
                    note(f"could not read the files again: {error}")

    with open_target(arguments, writable=writable) as index:
        if paths:  # not waited for: a sync that is cut short loses nothing
            threading.Thread(target=refresh, args=(index,), name="bothways-refresh", daemon=True).start()
        try:
            yield index
        finally:
            stopped.set()
