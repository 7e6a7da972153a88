"""Copy an index between folders and clusters. It needs no encoder."""

from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass
from typing import Any

from bothways.backends import connect
from bothways.backends.transfer import transfer
from bothways.errors import InputError
from bothways.maintenance import TIMEOUT, existing_settings
from bothways.opening import settled_analyzer
from bothways.text.analysis import CustomAnalyzer


@dataclass(frozen=True)
class CopyReport:
    source: str  # this and `destination` are without credentials
    destination: str
    copied: int  # documents
    unchanged: int  # documents that the destination had already


def copy(
    source: Any,
    destination: Any,
    *,
    analyzer: Callable[[str], list[str]] | None = None,
    progress: Callable[[int, int], object] | None = None,
) -> CopyReport:
    """Copy the settings, documents, vectors and synced files. Run it again to go on after an interruption.

    Each is a folder or a Solr URL. Documents replace those of the same id, and the destination keeps its others.
    `analyzer` is the source's, if it has a custom one. `progress` is told of documents done, and their total.
    """
    if source is None or destination is None:
        raise InputError("copy takes two locations, each a folder or a Solr URL")
    with closing(connect(source, TIMEOUT)) as origin, closing(connect(destination, TIMEOUT)) as target:
        if origin.location == target.location:
            raise InputError(f"{origin.location} cannot be copied onto itself")
        chosen = settled_analyzer(origin, existing_settings(origin), CustomAnalyzer(analyzer) if analyzer else None)
        origin.start(chosen)
        done, total = 0, origin.view().count(None)

        def count(documents: int) -> None:
            nonlocal done
            done += documents
            if progress:
                progress(done, total)

        copied = transfer(origin, target, chosen, count)
        return CopyReport(origin.location, target.location, copied, done - copied)
