"""Exact BM25 over every segment of a snapshot.

`lists[segment, term]` is a range of that segment's postings. `weights` are IDF times (k1 + 1) times the
term's weight in the query. A passage's norm is `flat + slope * length`.
"""

from typing import Any

import numpy as np

from bothways.kernels import layout as at
from bothways.kernels import ranked
from bothways.kernels.compiling import helper, kernel
from bothways.kernels.intrinsics import array_at

WINDOW = 4096  # passages whose scores and lengths together stay in the L1 cache
BLOCK = 64
ANY_LENGTH = 1 << 32


@helper
def _share(weight: Any, posting: Any, shift: Any, length: Any, flat: Any, slope: Any) -> Any:
    count = np.float32(np.int32(posting >> shift))
    return weight * count / (count + (flat + slope * length))


@helper
def _find_term(hashes: Any, wanted: Any) -> Any:
    """Hashes are uniform, so a few interpolations land next to the place."""
    place, last = 0, len(hashes) - 1
    if last < 0:
        return -1
    for _ in range(3):
        gap = np.int64(wanted >> np.uint64(34)) - np.int64(hashes[place] >> np.uint64(34))
        place = min(max(place + (gap * len(hashes) >> 30), 0), last)
    while place < last and hashes[place] < wanted:
        place += 1
    while place > 0 and hashes[place] > wanted:
        place -= 1
    return place if hashes[place] == wanted else -1


@kernel
def look_up(table: Any, hashes: Any) -> Any:
    """Each term's `lists`, and how many live passages have it."""
    lists, frequencies = np.zeros((len(table), len(hashes), 2), np.int64), np.zeros(len(hashes), np.int64)
    for segment in range(len(table)):
        line = table[segment]
        known = array_at(line[at.TERM_HASHES], line[at.TERMS], np.uint64)
        starts = array_at(line[at.TERM_STARTS], line[at.TERMS] + 1, np.uint32)
        for term in range(len(hashes)):
            number = _find_term(known, hashes[term])
            if number < 0:
                continue
            start, end = np.int64(starts[number]), np.int64(starts[number + 1])
            lists[segment, term, 0], lists[segment, term, 1] = start, end
            frequencies[term] += _live_postings(line, number, start, end) if line[at.LIVE] else end - start
    return lists, frequencies


@helper
def _live_postings(line: Any, number: int, start: int, end: int) -> Any:
    counted = array_at(line[at.LIVE_FREQUENCIES], line[at.TERMS], np.int32)
    if not counted[number]:
        live, rows = array_at(line[at.LIVE], line[at.ROWS], np.uint8), np.uint64((1 << line[at.ROW_BITS]) - 1)
        count = 1
        for posting in array_at(line[at.POSTINGS], end, np.uint32)[start:]:
            count += live[posting & rows]
        counted[number] = count
    return counted[number] - 1


@helper
def _accumulate(line: Any, cursors: Any, weights: Any, flat: Any, slope: Any, first: int, scores: Any) -> bool:
    """Add each term's shares for the window that starts at row `first`. Say whether there were any."""
    postings = array_at(line[at.POSTINGS], ANY_LENGTH, np.uint32)
    lengths = array_at(line[at.LENGTHS] + 4 * first, WINDOW, np.float32)
    shift, rows = np.uint64(line[at.ROW_BITS]), np.uint64((1 << line[at.ROW_BITS]) - 1)
    touched = False
    for term in range(len(weights)):
        cursor, end, weight = np.uint64(cursors[term, 0]), np.uint64(cursors[term, 1]), weights[term]
        while cursor < end:
            posting = np.uint64(postings[cursor])
            place = (posting & rows) - np.uint64(first)
            if place >= np.uint64(WINDOW):
                break
            scores[place] += _share(weight, posting, shift, lengths[place], flat, slope)
            cursor += np.uint64(1)
        touched |= np.int64(cursor) != cursors[term, 0]
        cursors[term, 0] = cursor
    return touched


@helper
def _peak(keys: Any, start: Any) -> Any:
    peak = np.int32(0)
    for place in range(BLOCK):
        peak = max(peak, keys[np.uint64(start + place)])
    return peak


@kernel
def best_passages(table: Any, lists: Any, weights: Any, flat: Any, slope: Any, depth: int, by_passage: bool) -> Any:
    """The best `depth` entries of `kernels.ranked`, best first."""
    heap = np.empty((depth + 1, 3), np.int64)
    ranked.clear(heap)
    scores = np.zeros(WINDOW, np.float32)
    keys = array_at(np.int64(scores.ctypes.data), WINDOW, np.int32)  # positive floats sort as their bits do
    cursors, floor = lists.copy(), 1
    for segment in range(len(table)):
        line = table[segment]
        for first in range(0, line[at.ROWS], WINDOW):
            if not _accumulate(line, cursors[segment], weights, np.float32(flat), np.float32(slope), first, scores):
                continue
            size = min(WINDOW, line[at.ROWS] - first)
            if line[at.ALLOWED]:
                allowed = array_at(line[at.ALLOWED] + first, size, np.uint8)
                for place in range(size):
                    scores[place] *= np.float32(allowed[place])
            for start in range(0, size, BLOCK):
                if _peak(keys, start) >= floor:
                    for place in range(start, start + BLOCK):
                        key = np.int64(keys[np.uint64(place)])
                        if key >= floor:
                            ranked.offer(heap, table, key, segment << 32 | first + place, by_passage)
                            floor = max(floor, heap[0, ranked.SCORE])
            for place in range(size):
                scores[place] = 0
    return heap[: ranked.sort_best_first(heap)]


@helper
def _first_posting(postings: Any, start: int, end: int, rows: int, row: int) -> Any:
    """The first posting of a list at or after `row`, found without branches."""
    size = end - start
    while size > 1:
        half = size >> 1
        start += half * (postings[np.uint64(start + half - 1)] & rows < row)
        size -= half
    return start + (size == 1 and postings[start] & rows < row)


@kernel
def score(table: Any, lists: Any, weights: Any, flat: Any, slope: Any, handles: Any, by_passage: bool) -> Any:
    """For each handle's document: its best passage, that passage's score and each term's share of it,
    and each term's best share in any of its passages."""
    count, flat, slope = len(handles), np.float32(flat), np.float32(slope)
    best, scores = handles.copy(), np.zeros(count, np.float32)
    shares, peaks = np.zeros((count, len(weights)), np.float32), np.zeros((count, len(weights)), np.float32)
    totals = np.zeros(1, np.float32)
    for candidate in range(count):
        segment, row = handles[candidate] >> 32, handles[candidate] & at.ROW_MASK
        first, past = ranked.voting_rows(table, handles[candidate], by_passage)
        if past - first > len(totals):
            totals = np.zeros(2 * (past - first), np.float32)
        _sum_shares(table[segment], lists[segment], weights, flat, slope, first, past, totals, peaks[candidate])
        for other in range(first, past):
            if totals[other - first] > scores[candidate]:
                scores[candidate], row = totals[other - first], other
        best[candidate] = segment << 32 | row
        if past - first > 1:
            _sum_shares(table[segment], lists[segment], weights, flat, slope, row, row + 1, totals, shares[candidate])
        else:
            for term in range(len(weights)):
                shares[candidate, term] = peaks[candidate, term]
    return best, scores, shares, peaks


@helper
def _sum_shares(
    line: Any, lists: Any, weights: Any, flat: Any, slope: Any, first: int, past: int, totals: Any, peaks: Any
) -> None:
    postings, lengths = array_at(line[at.POSTINGS], ANY_LENGTH, np.uint32), array_at(line[at.LENGTHS], past, np.float32)
    shift, rows = line[at.ROW_BITS], (1 << line[at.ROW_BITS]) - 1
    for row in range(past - first):
        totals[row] = 0
    for term in range(len(weights)):
        cursor = _first_posting(postings, lists[term, 0], lists[term, 1], rows, first)
        while cursor < lists[term, 1] and postings[cursor] & rows < past:
            row = postings[cursor] & rows
            share = _share(weights[term], np.uint64(postings[cursor]), np.uint64(shift), lengths[row], flat, slope)
            totals[row - first] += share
            peaks[term] = max(peaks[term], share)
            cursor += 1
