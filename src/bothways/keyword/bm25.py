"""Exact BM25 over every segment of a snapshot.

`lists[segment, term]` is a range of that segment's postings. `weights` are IDF times (k1 + 1) times the
term's weight in the query. A passage's norm is `norm[0] + norm[1] * length`.
"""

from typing import Any

import numpy as np

from bothways.kernels import layout as at
from bothways.kernels import ranked
from bothways.kernels.compiling import helper, inlined, kernel
from bothways.kernels.intrinsics import ONE, array_at, lowest_bit
from bothways.keyword.idf import inverse_frequency

WINDOW = 4096  # passages whose scores and lengths together stay in the L1 cache
ANY_LENGTH = 1 << 32
_inverse_frequency = inlined(inverse_frequency)


@inlined
def _share(weight: Any, posting: Any, shift: Any, length: Any, norm: Any) -> Any:
    count = np.float32(np.int32(posting >> shift))
    return weight * count / (count + (np.float32(norm[0]) + np.float32(norm[1]) * length))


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


@kernel
def weigh(table: Any, hashes: Any, repeats: Any, passages: int, k1: float) -> Any:
    """What `look_up` gives; each term's IDF times its weight in the query; `weights`; and whether all are known."""
    lists, frequencies = look_up(table, hashes)
    masses, weights, all_known = np.empty(len(hashes)), np.empty(len(hashes), np.float32), True
    for term in range(len(hashes)):
        masses[term] = repeats[term] * _inverse_frequency(frequencies[term], passages)
        weights[term] = masses[term] * (k1 + 1)
        all_known &= frequencies[term] > 0
    return lists, frequencies, masses, weights, all_known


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
def _accumulate(
    line: Any, cursors: Any, weights: Any, norm: Any, first: int, floor: Any, scores: Any, marks: Any
) -> bool:
    """Add each term's shares for the window that starts at row `first`, and mark the scores that reach `floor`.

    Say whether there were any shares.
    """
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
            scores[place] = total = scores[place] + _share(weight, posting, shift, lengths[place], norm)
            if total >= floor:
                marks[place >> np.uint64(6)] |= ONE << (place & np.uint64(63))
            cursor += ONE
        touched |= np.int64(cursor) != cursors[term, 0]
        cursors[term, 0] = cursor
    return touched


@kernel
def best_passages(table: Any, lists: Any, weights: Any, norm: Any, depth: int, by_passage: bool) -> Any:
    """The best `depth` entries of `kernels.ranked`, best first."""
    entries = ranked.shortlist(depth)
    scores, marks = np.zeros(WINDOW, np.float32), np.zeros(WINDOW // 64, np.uint64)
    cursors, floor = lists.copy(), np.float32(0)
    for segment in range(len(table)):
        line = table[segment]
        for first in range(0, line[at.ROWS], WINDOW):
            if _accumulate(line, cursors[segment], weights, norm, first, floor, scores, marks):
                floor = _offer_marked(table, segment, first, floor, scores, marks, entries, by_passage)
    return entries[: ranked.settle(entries, table)]


@helper
def _offer_marked(
    table: Any, segment: int, first: int, floor: Any, scores: Any, marks: Any, entries: Any, by_passage: bool
) -> Any:
    """Offer a window's marked rows, and clear the window. Return the score that later rows have to reach."""
    words = (min(WINDOW, table[segment, at.ROWS] - first) + 63) >> 6
    allowed = array_at(table[segment, at.ALLOWED_ROWS] + (first >> 3), words, np.uint64)
    for word in range(words):
        rows, marks[word] = marks[word] & allowed[word], 0
        while rows:
            place = 64 * word + lowest_bit(rows)
            rows &= rows - ONE
            if scores[place] >= floor:
                ranked.offer(entries, table, ranked.score_key(scores[place]), segment << 32 | first + place, by_passage)
                floor = max(floor, np.float32(ranked.key_score(entries[-1, ranked.FLOOR])))
    for place in range(64 * words):
        scores[place] = 0
    return floor


@kernel
def score(table: Any, lists: Any, weights: Any, norm: Any, handles: Any, by_passage: bool) -> Any:
    """For each handle's document: its best passage, that passage's score and each term's share of it,
    and each term's best share in any of its passages."""
    count = len(handles)
    best, scores = handles.copy(), np.zeros(count, np.float32)
    shares, peaks = np.zeros((count, len(weights)), np.float32), np.zeros((count, len(weights)), np.float32)
    spans, cursors = np.empty((count, 2), np.int64), np.empty((len(weights), count), np.int64)
    longest = 1
    for candidate in range(count):
        spans[candidate, 0], spans[candidate, 1] = ranked.voting_rows(table, handles[candidate], by_passage)
        longest = max(longest, spans[candidate, 1] - spans[candidate, 0])
    _seek(table, lists, handles, spans, cursors, np.empty((3, count), np.int64))
    _sum_shares(table, lists, weights, norm, spans, cursors, np.empty(longest, np.float32), best, scores, shares, peaks)
    return best, scores, shares, peaks


@helper
def _seek(table: Any, lists: Any, handles: Any, spans: Any, cursors: Any, scratch: Any) -> None:
    """Find each term's first posting at or after each span. The binary searches run abreast, so their loads overlap."""
    sizes, bases, masks = scratch[0], scratch[1], scratch[2]
    for term in range(len(cursors)):
        places, largest = cursors[term], 0
        for candidate in range(len(handles)):
            segment = handles[candidate] >> 32
            places[candidate], sizes[candidate] = (
                lists[segment, term, 0],
                lists[segment, term, 1] - lists[segment, term, 0],
            )
            bases[candidate], masks[candidate] = table[segment, at.POSTINGS], (1 << table[segment, at.ROW_BITS]) - 1
            largest = max(largest, sizes[candidate])
        while largest:
            for candidate in range(len(handles)):
                size = sizes[candidate]
                if size:
                    row = (
                        array_at(bases[candidate] + 4 * (places[candidate] + (size >> 1)), 1, np.uint32)[0]
                        & masks[candidate]
                    )
                    places[candidate] += size - (size >> 1) & row - spans[candidate, 0] >> 63
                    sizes[candidate] = size >> 1
            largest >>= 1


@helper
def _sum_shares(
    table: Any, lists: Any, weights: Any, norm: Any, spans: Any, cursors: Any, totals: Any,
    best: Any, scores: Any, shares: Any, peaks: Any,
) -> None:  # fmt: skip
    for candidate in range(len(best)):
        segment, first, past = best[candidate] >> 32, spans[candidate, 0], spans[candidate, 1]
        postings = array_at(table[segment, at.POSTINGS], ANY_LENGTH, np.uint32)
        lengths = array_at(table[segment, at.LENGTHS], past, np.float32)
        shift, rows = np.uint64(table[segment, at.ROW_BITS]), (1 << table[segment, at.ROW_BITS]) - 1
        chosen = best[candidate] & at.ROW_MASK
        for row in range(past - first):
            totals[row] = 0
        for turn in range(1 + (past - first > 1)):  # the first turn finds the best passage, if there is a choice
            for term in range(len(weights)):
                for cursor in range(cursors[term, candidate], lists[segment, term, 1]):
                    row = postings[cursor] & rows
                    if row >= past:
                        break
                    share = _share(weights[term], np.uint64(postings[cursor]), shift, lengths[row], norm)
                    totals[row - first] += share
                    peaks[candidate, term] = max(peaks[candidate, term], share)
                    if row == chosen and turn == (past - first > 1):
                        shares[candidate, term] = share
            for row in range(first, past if turn == 0 else first):
                if totals[row - first] > scores[candidate]:
                    scores[candidate], chosen = totals[row - first], row
        best[candidate] = segment << 32 | chosen
