"""Join the two ends of a range filter, so that only the documents between them are visited.

`{"$gte": 3, "$lt": 5}` also matches the list [1, 9], an item for each end. So the ends are joined only
where no document has several values.
"""

import weakref
from collections.abc import Sequence

import numpy as np

from bothways.backends.local.fields import Fields
from bothways.backends.local.part import Part
from bothways.filters import keys
from bothways.filters.tree import Filter, Within

_known: weakref.WeakKeyDictionary[Fields, dict[bytes, bool]] = weakref.WeakKeyDictionary()


def narrowed(parts: Sequence[Part], conditions: Sequence[Filter]) -> list[Filter]:
    """Fewer conditions, which select the same documents when all of them have to hold."""
    others: list[Filter] = []
    by_kind: dict[bytes, Within] = {}
    for node in conditions:
        if not isinstance(node, Within) or not (kind := _kind_of(node)):
            others.append(node)
        elif (earlier := by_kind.get(kind)) is None:
            by_kind[kind] = node
        elif all(_has_single_values(part, node.field, kind) for part in parts):
            lows, highs = zip(*earlier.ranges, *node.ranges, strict=True)
            by_kind[kind] = Within(node.field, ((max(lows), min(highs)),))
        else:
            others.append(node)
    return [*by_kind.values(), *others]


def _kind_of(node: Within) -> bytes | None:
    """The field and kind of value that all its keys start with, if it is one range within one kind."""
    if len(node.ranges) != 1:
        return None
    (low, high), length = node.ranges[0], len(keys.prefix(node.field)) + 1
    return low[:length] if len(low) >= length and high <= _past(low[:length]) else None


def _past(kind: bytes) -> bytes:
    return kind[:-1] + bytes([kind[-1] + 1])


def _has_single_values(part: Part, field: str, kind: bytes) -> bool:
    fields = part.segment.fields_with(field)
    known = _known.setdefault(fields, {})
    if (is_single := known.get(kind)) is None:
        _, documents = fields.postings(kind, _past(kind), np.ones(part.store.documents, np.bool_))
        is_single = bool(np.bincount(documents).max(initial=0) <= 1)
        if len(documents):  # so that the names in callers' filters cannot fill the memory
            known[kind] = is_single
    return is_single
