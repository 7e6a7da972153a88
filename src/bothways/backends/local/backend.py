"""An index in a folder: follows the commit log for readers, and commits for writers."""

import logging
import os
import shutil
import tempfile
import weakref
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path
from typing import Any

import msgspec

from bothways.backends.batch import Batch
from bothways.backends.local import folder, merging
from bothways.backends.local.commit_log import CommitLog
from bothways.backends.local.disk import Disk, reporting
from bothways.backends.local.follower import Follower, encode
from bothways.backends.local.locks import write_lock
from bothways.backends.local.part import Part
from bothways.backends.local.segment import Recipe
from bothways.backends.local.snapshot import Change, Checkpoint
from bothways.backends.local.staging import Staging, size_of
from bothways.backends.local.view import LocalView
from bothways.errors import InputError, StorageError
from bothways.filters.keys import FILE_FIELD
from bothways.filters.tree import Filter
from bothways.filters.where import equal_to
from bothways.settings import Settings
from bothways.text.analysis import AnyAnalyzer

logger = logging.getLogger("bothways")


class LocalBackend:
    def __init__(self, location: str | os.PathLike[str] | None, timeout: float) -> None:
        self._disk, self._timeout = Disk(durable=location is not None), timeout
        self.folder = (
            Path(tempfile.mkdtemp(prefix="bothways-") if location is None else location).expanduser().resolve()
        )
        self._removal = (
            weakref.finalize(self, _remove_temporary, self.folder, os.getpid()) if location is None else None
        )
        self.location = str(self.folder)
        self.follower = Follower(self.folder, CommitLog(self.folder, self._disk))
        self._swept: int | None = None  # the generation of the log at the last sweep

    def stored_settings(self) -> Settings | None:
        with reporting("open", self.folder):
            return self.follower.first_settings() if folder.holds_index(self.folder) else None

    def create(self, settings: Settings) -> Settings:
        with reporting("create", self.folder):
            self._disk.make_folder(self.folder)
            with self._lock():
                if not folder.holds_index(self.folder):
                    self.follower.log.restart(encode(Checkpoint(folder.new_token(), settings)))
            return self.follower.first_settings()

    def start(self, analyzer: AnyAnalyzer | None) -> None:
        with reporting("open", self.folder):
            self.follower.recipe = Recipe(analyzer, self.follower.first_settings().fields)
        self.view()

    def view(self) -> LocalView:
        return self.follower.current()

    def write(self, batches: Iterable[Batch], files: Mapping[str, str | None]) -> None:
        with self._staging(self._lock) as staging:
            change = staging.collect(batches, keep_order=False)
            with self._writing() as view:
                if files:
                    change.files, change.removed = dict(files), list(view.ids(equal_to(FILE_FIELD, files)))
                self._commit(view, change, staging)

    def update(self, where: Filter, revise: Callable[[bytes], bytes]) -> int:
        def revised(batch: Batch) -> Batch:
            records = [msgspec.structs.replace(record, metadata=revise(record.metadata)) for record in batch.records]
            return Batch(records, batch.codes, batch.scales)

        with self._staging(None) as staging, self._writing() as view:
            self._commit(view, staging.collect(map(revised, view.stored(where)), keep_order=True), staging)
            return view.count(where)

    def delete(self, where: Filter) -> int:
        with self._writing() as view:
            ids = list(view.ids(where))
            self._commit(view, Change(removed=ids))
        return len(ids)

    def change_settings(self, **changes: Any) -> None:
        with self._writing() as view:
            self._commit(view, Change(settings=msgspec.structs.replace(view.settings, **changes)))

    def compact(self) -> None:
        with self._writing() as view:
            self._checkpoint(view)

    def backup(self, path: Path) -> None:
        """The copy is made from the mapped segments, so it needs no lock, and merges cannot disturb it."""
        view, disk = self.view(), Disk()
        with reporting("back up", self.folder):
            if folder.holds_index(path):
                raise InputError(f"{path} already holds an index. Name a new or empty folder")
            disk.make_folder(path.parent)
            with tempfile.TemporaryDirectory(dir=path.parent, prefix=f".{path.name}-") as scratch:
                draft = Path(scratch) / "index"
                disk.make_folder(draft / folder.SEGMENTS)
                parts = []
                for number, part in enumerate(view.parts):
                    stem = draft / folder.SEGMENTS / f"{view.snapshot.stem_prefix}-{folder.new_token()}-{number}"
                    parts.append(Part(part.segment.saved(disk, stem, view.recipe), part.order_base, part.live))
                disk.sync_folder(draft / folder.SEGMENTS)
                CommitLog(draft, disk).restart(encode(view.snapshot.checkpoint(parts)))
                if path.exists():
                    path.rmdir()
                draft.rename(path)
            disk.sync_folder(path.parent)

    def close(self) -> None:
        self.follower.forget()
        if self._removal:
            self._removal()

    def _lock(self) -> AbstractContextManager[None]:
        return write_lock(self.folder, self._timeout)

    @contextmanager
    def _writing(self) -> Iterator[LocalView]:
        """Hold the write lock, with a view of every commit so far."""
        with reporting("write to", self.folder), self._lock():
            view = self.follower.current(to_the_end=True)
            if self._swept != view.position.generation:
                self._sweep(view)
            yield view

    @contextmanager
    def _staging(self, lock: Callable[[], AbstractContextManager[None]] | None) -> Iterator[Staging]:
        staging = Staging(self.folder, self._disk, self.follower.stem_prefix, self.follower.recipe, lock)
        try:
            with staging:
                yield staging
        finally:
            if staging.has_files:  # the claim is gone, so this removes what failed, or was merged at once
                with suppress(StorageError, OSError), write_lock(self.folder, 0):
                    self._sweep(self.follower.current(to_the_end=True))

    def _sweep(self, view: LocalView) -> None:
        # A writer may have died between renaming the log and making that durable.
        self._disk.sync_folder(self.folder)
        needed = {file for part in view.snapshot.parts if part.segment.name for file in part.segment.name.files()}
        folder.collect_garbage(self.folder, view.snapshot.stem_prefix, needed)
        self._swept = view.position.generation

    def _commit(self, view: LocalView, change: Change, staging: Staging | None = None) -> None:
        if not (change.records or change.segments or change.removed or change.files or change.settings):
            return
        view = self.follower.append(view, change, staging.segments if staging else ())
        if change.segments or merging.needs_checkpoint(view.snapshot):
            try:
                self._checkpoint(view)
            except (StorageError, OSError) as error:  # the write itself is safe, and the next one tries again
                self._swept = None
                logger.warning("Could not merge the index at %s: %s", self.folder, error)

    def _checkpoint(self, view: LocalView) -> None:
        """Move the log's documents into a segment, merge, and start a new log."""
        tail = list(view.snapshot.tail.values())
        parts, groups = merging.plan(view.snapshot.parts, merging.fullness(*size_of(Batch.joined(tail))))
        staging = Staging(self.folder, self._disk, view.snapshot.stem_prefix, view.recipe, None)
        for group in groups:
            batches = [part.store.batch(part.live.nonzero()[0], part.order_base) for part in group] + tail
            if batches:
                parts.append(Part(staging.save(batches, keep_order=True), 0))
            tail = []
        self._sweep(self.follower.restart(view, sorted(parts, key=lambda part: part.order_base + part.store.orders[0])))


def _remove_temporary(path: Path, creator: int) -> None:
    if os.getpid() == creator:  # a forked child leaves its parent's index alone
        shutil.rmtree(path, ignore_errors=True)
