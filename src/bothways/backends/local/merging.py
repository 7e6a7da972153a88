"""Decide which segments to write again, so that they stay few and deleted documents give their space back."""

from collections.abc import Sequence

from bothways.backends.local.part import Part
from bothways.backends.local.snapshot import Snapshot

# A full segment. Its size bounds the memory of a write, and the time for which a merge holds the lock.
SEGMENT_ROWS, SEGMENT_BYTES = 65_536, 96 << 20
# A full log. Readers index its documents again after each change, so it stays short.
LOG_CHANGES, LOG_PASSAGES, LOG_BYTES = 256, 256, 1 << 20
MOST_DEAD = 0.25


def fullness(rows: int, size: float) -> float:
    return max(rows / SEGMENT_ROWS, size / SEGMENT_BYTES)


def needs_checkpoint(snapshot: Snapshot) -> bool:
    return (
        snapshot.changes >= LOG_CHANGES
        or snapshot.logged_passages >= LOG_PASSAGES
        or snapshot.logged_bytes >= LOG_BYTES
        or any(map(_is_spent, snapshot.parts))
    )


def _live_share(part: Part) -> float:
    return (part.documents + part.rows) / (part.store.documents + part.store.rows) if part.has_deletions else 1.0


def _is_spent(part: Part) -> bool:
    return part.segment.stale or _live_share(part) < 1 - MOST_DEAD


def plan(parts: Sequence[Part], tail: float) -> tuple[list[Part], list[list[Part]]]:
    """The parts to keep, and the groups to write as one segment each. The first group takes the log's tail.

    Small segments merge as a binary counter carries, so a document is rewritten a few times at most.
    """
    sizes = {
        part: fullness(max(part.store.rows, part.store.documents), part.store.bytes) * _live_share(part)
        for part in parts
    }
    ascending = sorted((part for part in parts if part.documents), key=sizes.__getitem__)
    carried, total = 0, tail
    for count, part in enumerate(ascending, 1):
        if total + sizes[part] > 1:
            break
        if sizes[part] <= max(1.5 * total, fullness(LOG_PASSAGES, 0) * (total > 0)):
            carried = count
        total += sizes[part]
    rest = ascending[carried:]
    return [part for part in rest if not _is_spent(part)], [
        ascending[:carried],
        *[[part] for part in rest if _is_spent(part)],
    ]
