"""Inspect, check, repair and compact an index. None of it needs the index's encoder."""

import os
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from bothways.backends import connect
from bothways.backends.protocol import Backend
from bothways.errors import DamagedIndexError, InputError
from bothways.settings import Settings
from bothways.sources.fingerprint import count_indexed
from bothways.text.analysis import AnyAnalyzer, CustomAnalyzer, analyzer_for

if TYPE_CHECKING:
    from bothways.backends.local.backend import LocalBackend

TIMEOUT = 60


@dataclass(frozen=True)
class CheckReport:
    problems: list[str]
    repaired: list[str]

    @property
    def ok(self) -> bool:
        return not self.problems


def existing_settings(backend: Backend) -> Settings:
    if (settings := backend.stored_settings()) is None:
        raise InputError(f"There is no index at {backend.location}")
    return settings


def built_in_analyzer(settings: Settings) -> AnyAnalyzer | None:
    return analyzer_for(settings.language) if settings.analyzer_probe is None else None


def info(location: Any) -> dict[str, Any]:
    """What `Index.info` gives, for an index that is not open."""
    with closing(connect(location, TIMEOUT)) as backend:
        settings = existing_settings(backend)
        backend.start(built_in_analyzer(settings))
        return describe(backend, settings)


def describe(backend: Backend, settings: Settings) -> dict[str, Any]:
    view, encoder = backend.view(), settings.encoder
    return {
        "location": backend.location,
        "documents": view.count(None),
        "files": count_indexed(view.files()),
        **view.describe(),
        "width": view.width or (len(encoder.probe[0]) if encoder else None),
        "encoder": encoder and (encoder.name or "a function"),
        "precision": encoder and encoder.precision,
        "revision": encoder and encoder.revision,
        "analyzer": "built in" if settings.analyzer_probe is None else "a function",
        "fields": list(settings.fields),
        **{name: getattr(settings, name) for name in ("language", "passage_tokens", "synonyms", "k1", "b")},
        "tuned": view.settings.tuning is not None,
    }


def check(
    folder: str | os.PathLike[str], *, repair: bool = False, analyzer: Callable[[str], list[str]] | None = None
) -> CheckReport:
    """Verify every checksum and invariant. `repair` rebuilds what derives from the stored documents.

    Without the `analyzer` of an index that has a custom one, postings are checked only by their checksums.
    """
    from bothways.backends.local.checking import check_folder

    with closing(_local(folder, "check")) as backend:
        try:
            return CheckReport(*check_folder(backend, _analyzer(backend, analyzer), repair))
        except DamagedIndexError as error:
            return CheckReport([str(error)], [])


def compact(folder: str | os.PathLike[str], *, analyzer: Callable[[str], list[str]] | None = None) -> None:
    """Rewrite every file that still holds deleted or replaced documents. The index may be in use."""
    with closing(_local(folder, "compact")) as backend:
        backend.start(_analyzer(backend, analyzer))
        backend.compact(purge=True)


def _local(folder: str | os.PathLike[str], action: str) -> "LocalBackend":
    from bothways.backends.local.backend import LocalBackend

    backend = connect(folder, TIMEOUT)
    if not isinstance(backend, LocalBackend):
        backend.close()
        raise InputError(f"{action} works on an index's folder. Solr looks after its own files")
    return backend


def _analyzer(backend: Backend, given: Callable[[str], list[str]] | None) -> AnyAnalyzer | None:
    from bothways.opening import settled_analyzer

    settings = existing_settings(backend)
    return settled_analyzer(backend, settings, CustomAnalyzer(given)) if given else built_in_analyzer(settings)
