"""Keep the best passages seen so far, in a heap with the worst on top.

An entry is three integers: its score's bits, its document's order, and its handle.
A higher score wins, then the earlier document, then the earlier passage.
"""

from typing import Any

import numpy as np

from bothways.kernels.compiling import helper
from bothways.kernels.intrinsics import array_at
from bothways.kernels.layout import DOCUMENTS, FIRST_ROWS, ORDER_BASE, ORDERS, OWNERS, ROW_MASK, ROWS

SCORE, ORDER, HANDLE = range(3)
EMPTY = -(1 << 40)  # below every score: a heap starts full of these


@helper
def score_key(score: float) -> Any:
    """An integer that sorts as the float32 does."""
    bits = np.int64(np.float32(score).view(np.int32))
    return bits if bits >= 0 else -(bits & 0x7FFFFFFF)


@helper
def key_score(key: int) -> Any:
    size = np.int32(abs(key)).view(np.float32)
    return -np.inf if key == EMPTY else size if key >= 0 else -size


@helper
def owner(table: Any, handle: int) -> Any:
    segment = handle >> 32
    return np.int64(array_at(table[segment, OWNERS], table[segment, ROWS], np.uint32)[handle & ROW_MASK])


@helper
def order_of(table: Any, handle: int) -> Any:
    segment = handle >> 32
    orders = array_at(table[segment, ORDERS], table[segment, DOCUMENTS], np.int64)
    return table[segment, ORDER_BASE] + orders[owner(table, handle)]


@helper
def voting_rows(table: Any, handle: int, by_passage: bool) -> Any:
    """The range of rows that share one vote with this one."""
    segment, row = handle >> 32, handle & ROW_MASK
    if by_passage:
        return row, row + 1
    first_rows = array_at(table[segment, FIRST_ROWS], table[segment, DOCUMENTS] + 1, np.uint32)
    document = owner(table, handle)
    return np.int64(first_rows[document]), np.int64(first_rows[document + 1])


@helper
def _beats(key: int, order: int, handle: int, heap: Any, at: int) -> Any:
    if key != heap[at, SCORE]:
        return key > heap[at, SCORE]
    return order < heap[at, ORDER] or (order == heap[at, ORDER] and handle < heap[at, HANDLE])


@helper
def _sink(heap: Any, size: int, key: int, order: int, handle: int) -> None:
    at = 0
    while 2 * at + 1 < size:
        child = 2 * at + 1
        if child + 1 < size:
            child += _beats(heap[child, SCORE], heap[child, ORDER], heap[child, HANDLE], heap, child + 1)
        if not _beats(key, order, handle, heap, child):
            break
        heap[at, SCORE], heap[at, ORDER], heap[at, HANDLE] = heap[child, SCORE], heap[child, ORDER], heap[child, HANDLE]
        at = child
    heap[at, SCORE], heap[at, ORDER], heap[at, HANDLE] = key, order, handle


@helper
def clear(heap: Any) -> None:
    """The last entry is not in the heap: it holds the best passage of the document being offered."""
    for at in range(len(heap)):
        heap[at, SCORE], heap[at, ORDER], heap[at, HANDLE] = EMPTY, 0, 0


@helper
def _admit_waiting(heap: Any) -> None:
    last = len(heap) - 1
    if _beats(heap[last, SCORE], heap[last, ORDER], heap[last, HANDLE], heap, 0):
        _sink(heap, last, heap[last, SCORE], heap[last, ORDER], heap[last, HANDLE])


@helper
def offer(heap: Any, table: Any, key: int, handle: int, by_passage: bool) -> None:
    """Handles have to be offered in ascending order, so that a document's passages come together."""
    last, order = len(heap) - 1, order_of(table, handle)
    if by_passage or order != heap[last, ORDER] or heap[last, SCORE] == EMPTY:
        _admit_waiting(heap)
    elif key <= heap[last, SCORE]:
        return
    heap[last, SCORE], heap[last, ORDER], heap[last, HANDLE] = key, order, handle


@helper
def sort_best_first(heap: Any) -> Any:
    """Finish the heap, and count its entries."""
    _admit_waiting(heap)
    count = 0
    for size in range(len(heap) - 2, -1, -1):
        key, order, handle = heap[size, SCORE], heap[size, ORDER], heap[size, HANDLE]
        heap[size, SCORE], heap[size, ORDER], heap[size, HANDLE] = heap[0, SCORE], heap[0, ORDER], heap[0, HANDLE]
        count += heap[size, SCORE] != EMPTY
        if size:
            _sink(heap, size, key, order, handle)
    return count
