"""Widen hits by their neighbouring passages, for a prompt."""

from bothways.backends.protocol import View
from bothways.filters.tree import Ids
from bothways.hit import Hit


def add_context(view: View, hits: list[Hit], reach: int) -> None:
    """No text repeats: a neighbour that is a hit itself, or that a better hit has taken, ends the context."""
    ids = Ids(tuple({hit.id for hit in hits}))
    records = {record.id: record for batch in view.stored(ids) for record in batch.records}
    taken = {(hit.id, hit.passage) for hit in hits}
    for hit in hits:
        record = records.get(hit.id)
        if record is None or hit.span not in record.spans[hit.passage : hit.passage + 1]:
            hit.context = hit.text  # replaced since it was ranked, on a back end without snapshots
            continue
        first = last = hit.passage
        while first > max(hit.passage - reach, 0) and (hit.id, first - 1) not in taken:
            first -= 1
        while last < min(hit.passage + reach, len(record.spans) - 1) and (hit.id, last + 1) not in taken:
            last += 1
        taken.update((hit.id, passage) for passage in range(first, last + 1))
        hit.context = record.text[record.spans[first][0] : record.spans[last][1]]
