"""Write one view of an index to another folder.

The copy is made from the mapped segments, so it needs no lock on its source, and merges cannot disturb it.
"""

from contextlib import suppress
from pathlib import Path

import msgspec

from bothways.backends.local import disk, folder
from bothways.backends.local.array_file import verify_arrays
from bothways.backends.local.commit_log import CommitLog
from bothways.backends.local.disk import Disk
from bothways.backends.local.follower import encode
from bothways.backends.local.locks import WriteLock
from bothways.backends.local.part import Part
from bothways.backends.local.snapshot import stem_of
from bothways.backends.local.view import LocalView
from bothways.errors import InputError, StorageError


def back_up(view: LocalView, source: Path, target: Path, timeout: float) -> None:
    """Straight into `target`, which keeps its permissions and may be a mount point. The log comes last."""
    try:
        _check_target(target)
        Disk().make_folder(target)
        WriteLock(target, timeout).run(lambda: _fill(view, source, target))
    except OSError as error:
        raise StorageError(f"Cannot back up the index at {source} to {target}: {error}") from error


def _check_target(target: Path) -> None:
    is_unfinished = (target / folder.UNFINISHED).exists() and not folder.is_index(target)
    if not is_unfinished and folder.holds_index(target):
        raise InputError(f"{target} already holds an index. Name a new or empty folder")


def _fill(view: LocalView, source: Path, target: Path) -> None:
    _check_target(target)
    durable = Disk()
    try:
        durable.write_file(target / folder.UNFINISHED, [])
        durable.sync_folder(target)
        folder.collect_garbage(target, None, ())
        durable.make_folder(target / folder.SEGMENTS)
        _copy(view, source, target, durable)
    except BaseException:
        if not folder.is_index(target):  # the marker stays, so that the folder never opens as an empty index
            with suppress(OSError):
                folder.collect_garbage(target, None, ())
        raise
    disk.remove(target / folder.UNFINISHED)


def _copy(view: LocalView, source: Path, target: Path, durable: Disk) -> None:
    snapshot, token, copies, dead_bytes = view.snapshot, folder.new_token(), [], {}
    for number, part in enumerate(view.parts):
        segment, stem = part.segment, f"{snapshot.stem_prefix}-{token}-{number}"
        if name := segment.name:
            primary, derived = (source / folder.SEGMENTS / file for file in name.files())
            verify_arrays(primary, segment.store.arrays, name.primary_checksum)
            if not segment.stale:
                verify_arrays(derived, segment.derived, name.derived_checksum)
        copies.append(
            Part(segment.saved(durable, target / folder.SEGMENTS / stem, view.recipe), part.order_base, part.live)
        )
        dead_bytes[stem] = snapshot.dead_bytes.get(stem_of(part), 0)
    durable.sync_folder(target / folder.SEGMENTS)
    checkpoint = msgspec.structs.replace(snapshot, dead_bytes=dead_bytes).checkpoint(copies)
    CommitLog(target, durable).restart(encode(checkpoint))
