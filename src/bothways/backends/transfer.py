"""Move an index from one back end to another, with its vectors as they are."""

from collections.abc import Callable, Iterator, Mapping
from itertools import chain, islice

import msgspec
import numpy as np

from bothways.backends.batch import Batch
from bothways.backends.protocol import Backend, View
from bothways.errors import SettingsError
from bothways.filters import keys
from bothways.filters.tree import Ids
from bothways.settings import Settings, StoredEncoder
from bothways.text.analysis import AnyAnalyzer

DOCUMENTS_PER_READ = 256
PASSAGES_PER_WRITE = 20_000  # an interruption loses about this much work
PROBE_TOLERANCE = 0.02  # one model's vectors differ a little between processors


def transfer(
    source: Backend,
    destination: Backend,
    analyzer: AnyAnalyzer | None,
    progress: Callable[[int], object] | None = None,
) -> int:
    """Write, in the source's order, what the destination lacks or has otherwise. Return how many documents."""
    view = source.view()
    held = destination.stored_settings() or destination.create(view.settings)
    if name := _difference(view.settings, held):
        raise SettingsError(f"{destination.location} holds an index with another {name}. Name a new destination")
    destination.start(analyzer)
    done = destination.view().files()
    pending = {path: fingerprint for path, fingerprint in view.files().items() if done.get(path) != fingerprint}
    mover = _Mover(view, destination, pending, progress)
    while mover.write_some():
        pass
    if pending:  # files without documents
        destination.write((), pending)
    if view.settings.tuning not in (None, held.tuning):
        destination.change_settings(tuning=view.settings.tuning)
    return mover.written


class _Mover:
    """A file's fingerprint says that all its documents are there, so they go in one write with it."""

    def __init__(
        self, view: View, destination: Backend, pending: dict[str, str], progress: Callable[[int], object] | None
    ) -> None:
        self._view, self._destination, self._pending, self._progress = view, destination, pending, progress
        sizes: Mapping[bytes, int] = view.facets(keys.FILE_FIELD, None) if pending else {}
        self._unread = {keys.value_of(key): count for key, count in sizes.items()}
        self._batches = self._differing()
        self.written = 0

    def write_some(self) -> bool:
        if (first := next(self._batches, None)) is None:
            return False
        files: dict[str, str] = {}
        self._destination.write(self._some(first, files), files)
        for path in files:
            del self._pending[path]
        return True

    def _some(self, first: Batch, files: dict[str, str]) -> Iterator[Batch]:
        size, begun = 0, set[str]()
        for batch in chain([first], self._batches):
            for number, record in enumerate(batch.records):
                if size >= PASSAGES_PER_WRITE and not begun:
                    self._batches = chain([batch.taking(range(number, len(batch.records)))], self._batches)
                    yield batch.taking(range(number))
                    return
                size, self.written = size + max(len(record.spans), 1), self.written + 1
                if (path := record.file) is not None and path in self._pending:
                    files[path], self._unread[path] = self._pending[path], self._unread.get(path, 0) - 1
                    begun.add(path) if self._unread[path] else begun.discard(path)
            yield batch

    def _differing(self) -> Iterator[Batch]:
        ids, there = self._view.ids(None), self._destination.view()
        is_empty = not there.count(None)
        while some := tuple(islice(ids, DOCUMENTS_PER_READ)):
            ours, theirs = _singles(self._view, some), {} if is_empty else _singles(there, some)
            wanted = [
                ours[id]
                for id in some
                if id in ours and (ours[id].records[0].file in self._pending or not _is_same(ours[id], theirs.get(id)))
            ]
            if wanted:
                yield Batch.joined(wanted)
            if self._progress:
                self._progress(len(some))


def _singles(view: View, ids: tuple[str, ...]) -> dict[str, Batch]:
    """Copies, since a back end may set the order of the records that it is given."""
    singles = [single for batch in view.stored(Ids(ids)) for single in batch.singles()]
    for single in singles:
        single.records = [msgspec.structs.replace(single.records[0], order=-1)]
    return {single.records[0].id: single for single in singles}


def _is_same(ours: Batch, theirs: Batch | None) -> bool:
    def content(single: Batch) -> tuple[bytes, bytes]:
        return msgspec.msgpack.encode(single.records), single.codes.tobytes()

    return theirs is not None and content(ours) == content(theirs)


def _difference(ours: Settings, theirs: Settings) -> str | None:
    """The first setting that keeps two indexes' documents from mixing."""
    if not _is_same_encoder(ours.encoder, theirs.encoder):
        return "encoder"
    names = ("passage_tokens", "language", "fields", "analyzer_probe")
    return next((name.removesuffix("_probe") for name in names if getattr(ours, name) != getattr(theirs, name)), None)


def _is_same_encoder(ours: StoredEncoder | None, theirs: StoredEncoder | None) -> bool:
    if ours is None or theirs is None:
        return ours is theirs
    is_alike = (ours.prefixes, np.shape(ours.probe)) == (theirs.prefixes, np.shape(theirs.probe))
    return is_alike and np.allclose(ours.probe, theirs.probe, atol=PROBE_TOLERANCE)
