"""A segment's metadata as a sorted dictionary of keys, so that a comparison is one slice of postings."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import chain
from typing import Any

import msgspec
import numpy as np
from numpy.typing import NDArray

from bothways import blobs
from bothways.blobs import Arrays, Blobs
from bothways.documents import Record
from bothways.filters import keys

_decode = msgspec.json.Decoder().decode


def build_fields(records: Sequence[Record]) -> Arrays:
    alike: dict[tuple[bytes, str | None], list[int]] = defaultdict(list)
    for document, record in enumerate(records):
        alike[record.metadata, record.file].append(document)
    return _dictionary(
        (_decode(metadata) | ({keys.FILE_FIELD: file} if file else {}), documents)
        for (metadata, file), documents in alike.items()
    )


def build_own_field(field: str, records: Iterable[Record]) -> Arrays:
    """The dictionary of "id" or "title": the metadata's where it has one, else the document's own."""
    values = (_decode(record.metadata).get(field, getattr(record, field) or ...) for record in records)
    return _dictionary(({field: value}, [document]) for document, value in enumerate(values) if value is not ...)


def _dictionary(groups: Iterable[tuple[dict[str, Any], list[int]]]) -> Arrays:
    postings: dict[bytes, list[int]] = defaultdict(list)
    for metadata, documents in groups:
        for key in set(keys.document_keys(metadata)):
            postings[key] += documents
    ordered = sorted(postings)
    lists = [postings[key] for key in ordered]
    return blobs.pack("keys", ordered) | {
        "key_documents": np.fromiter(chain.from_iterable(lists), np.uint32),
        "key_document_starts": blobs.starts_of(map(len, lists)),
    }


class Fields:
    def __init__(self, arrays: Arrays) -> None:
        self.keys = Blobs(arrays, "keys")
        self._arrays = [arrays[name] for name in ("keys", "keys_starts", "key_documents", "key_document_starts")]
        self._documents, self._starts = self._arrays[2:]

    def names(self) -> set[str]:
        names, number = set(), 0
        while number < len(self.keys):
            names.add(name := keys.field_of(self.keys[number]))
            number = bisect_left(self.keys, keys.prefix(name) + keys.END)
        return names

    def mark(self, bounds: Arrays, mask: NDArray[np.bool_]) -> None:
        """Set `mask` for the documents with a key in any range. `bounds` packs the ranges' ends in turn."""
        from bothways.backends.local.key_ranges import mark_ranges

        mark_ranges(*map(blobs.read_only, [*self._arrays, bounds["bounds"], bounds["bounds_starts"]]), mask)

    def postings(self, low: bytes, high: bytes, mask: NDArray[np.bool_]) -> tuple[NDArray[Any], NDArray[Any]]:
        """Key numbers and documents, side by side, for a range of keys and the documents in `mask`."""
        first, past = bisect_left(self.keys, low), bisect_left(self.keys, high)
        starts = self._starts[first : past + 1]
        documents = self._documents[starts[0] : starts[-1]]
        wanted = mask.take(documents)
        return np.repeat(np.arange(first, past), np.diff(starts))[wanted], documents[wanted]
