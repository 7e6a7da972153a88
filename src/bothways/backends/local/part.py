"""A segment as one snapshot has it: with its deletions, and its place in the order of documents."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from bothways.backends.local.segment import Segment
from bothways.lazy import lazy


class Part:
    """Immutable. It outlives a snapshot until its deletions change, and so do the things it has computed."""

    def __init__(self, segment: Segment, order_base: int, live: NDArray[np.bool_] | None = None) -> None:
        self.segment, self.store, self.order_base = segment, segment.store, order_base
        self.live = np.ones(self.store.documents, np.bool_) if live is None else live
        self.documents = int(np.count_nonzero(self.live))

    def without(self, documents: list[int]) -> "Part":
        live = self.live.copy()
        live[documents] = False
        return Part(self.segment, self.order_base, live)

    @property
    def has_deletions(self) -> bool:
        return self.documents < self.store.documents

    @lazy
    def live_rows(self) -> NDArray[np.bool_]:
        return self.store.row_mask(self.live)

    @lazy
    def rows(self) -> int:
        return int(np.count_nonzero(self.live_rows))

    @lazy
    def live_row_numbers(self) -> NDArray[Any]:
        return np.flatnonzero(self.live_rows).astype(np.uint32)

    @lazy
    def terms(self) -> float:
        """The total length of its live passages."""
        return float(self.segment.derived["lengths"].sum(dtype=np.float64, where=self.live_rows))

    @lazy
    def live_frequencies(self) -> NDArray[np.int32]:
        """Filled in by the keyword kernel, a term at a time."""
        return np.zeros(len(self.segment.derived["term_hashes"]) if self.has_deletions else 0, np.int32)

    @lazy
    def line(self) -> Any:
        """Its unfiltered line of the kernels' table."""
        from bothways.backends.local.table import Line

        return Line.of(self)
