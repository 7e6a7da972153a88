"""Turn a stream of batches into one entry for the commit log, with bounded memory."""

from collections.abc import Iterable
from pathlib import Path

from bothways.backends.batch import Batch, agreed_width, keyword_texts
from bothways.backends.local import disk, merging
from bothways.backends.local.disk import Disk
from bothways.backends.local.folder import CLAIM, SEGMENTS, new_token
from bothways.backends.local.locks import FileLock, WriteLock
from bothways.backends.local.segment import DERIVED, PRIMARY, Recipe, Segment
from bothways.backends.local.snapshot import Change
from bothways.text.analysis import CustomAnalyzer

# A write up to this size goes into the log itself, and costs one sync.
SMALL_ROWS, SMALL_BYTES = 128, 256 << 10


def size_of(batch: Batch) -> tuple[int, int]:
    text = sum([len(record.text) + len(record.title) + len(record.metadata) for record in batch.records])
    return max(len(batch.records), len(batch.codes)), text + batch.codes.nbytes


class Staging:
    """Writes segment files that no commit names yet. On exit it removes them, unless they were handed over."""

    def __init__(self, folder: Path, disk: Disk, stem_prefix: str, recipe: Recipe, lock: WriteLock | None) -> None:
        """`lock` is None if the caller holds it throughout."""
        self._folder, self._disk, self._stem_prefix, self._recipe = folder, disk, stem_prefix, recipe
        self._lock = lock
        self._stem: Path | None = None
        self._claim: FileLock | None = None
        self.segments: list[Segment] = []

    def __enter__(self) -> "Staging":
        return self

    def __exit__(self, *_: object) -> None:
        if self._stem is None:
            return
        if self._claim is None or self._claim.is_held:  # in a forked child, the files are its parent's
            begun, self.segments = len(self.segments) + 1, []
            for number in range(begun):
                disk.remove(Path(f"{self._stem}-{number}{PRIMARY}"))
                disk.remove(Path(f"{self._stem}-{number}{DERIVED}"))
        self._give_up()

    def collect(self, batches: Iterable[Batch], keep_order: bool) -> Change:
        waiting: list[Batch] = []
        rows, size, width = 0, 0, None
        for batch in batches:
            more_rows, more_size = size_of(batch)
            if waiting and merging.fullness(rows + more_rows, size + more_size) > 1:
                self.save(waiting, keep_order)
                rows = size = 0
            waiting.append(batch)
            rows, size, width = rows + more_rows, size + more_size, agreed_width(width, batch.width)
        if self.segments or rows > SMALL_ROWS or size > SMALL_BYTES:
            self.save(waiting, keep_order)
            names = [segment.name for segment in self.segments if segment.name]
            return Change(segments=names, width=width, keeps_order=keep_order)
        small = Batch.joined(waiting)
        if isinstance(analyzer := self._recipe.analyzer, CustomAnalyzer):
            for text in keyword_texts(small.records, self._recipe.fields, analyzer):
                analyzer(text)  # readers analyse the log's documents, which is too late to refuse one
        codes, scales = small.codes.tobytes(), small.scales.tobytes()
        return Change(records=small.records, codes=codes, scales=scales, width=width, keeps_order=keep_order)

    def save(self, batches: list[Batch], keep_order: bool) -> Segment:
        """Write `batches` as one durable segment, and empty the list."""
        batch = Batch.joined(batches).without_repeats()
        batches.clear()
        segment = Segment.build(batch, self._recipe, keep_order)
        with disk.reporting("write to", self._folder):
            stem = self._stem or self._begin()
            self.segments.append(segment.saved(self._disk, Path(f"{stem}-{len(self.segments)}"), self._recipe))
            self._disk.sync_folder(stem.parent)
        return self.segments[-1]

    def hand_over(self) -> list[Segment]:
        """The caller holds the write lock. From here on, the log decides whether the files are garbage."""
        if self._stem is not None:
            for file in [file for segment in self.segments if segment.name for file in segment.name.files()]:
                self._stem.with_name(file).stat()  # a commit that named a lost file would ruin the index
            self._give_up()
        return self.segments

    def _begin(self) -> Path:
        self._stem = stem = self._folder / SEGMENTS / f"{self._stem_prefix}-{new_token()}"
        stem.parent.mkdir(exist_ok=True)
        self._disk.sync_folder(self._folder)
        if self._lock:
            self._claim = FileLock(stem.with_suffix(CLAIM))
            # Under the lock, or a collector could take the file between its creation and its locking.
            self._lock.run(self._claim.acquire)
        return stem

    def _give_up(self) -> None:
        if self._stem and self._claim:
            was_held = self._claim.is_held
            self._claim.release()
            if was_held:
                disk.remove(self._stem.with_suffix(CLAIM))
        self._stem = None
