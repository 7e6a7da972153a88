"""Estimate a segment's cosines from its bit planes, and mark the rows that could be among the best.

Only the query's larger dimensions are read, the largest at twice the weight. For a row with part `a` along
the axis and a rest of length `r`, the cosine is about `along * a + r * (gain * count - shift)`, give or
take `r * noise`. A segment's *fit* holds those four numbers.
"""

from typing import Any

import numpy as np

from bothways.kernels import layout as at
from bothways.kernels.compiling import helper
from bothways.kernels.intrinsics import ONE, array_at, lowest_bit
from bothways.semantic.counter import COUNT_BITS, COUNTER_PLANES, GROUP, PLANE_BYTES, STEP_BYTES, add_planes
from bothways.semantic.planes import HIGH, LOW, REST, TILE, TILE_WORDS

ALONG, GAIN, SHIFT, NOISE = range(4)
HEAVY, LIGHT = 1.25, 0.6  # the smallest dimensions of each weight, in standard deviations
MOST_PLANES = (1 << COUNT_BITS) // 3 // GROUP * GROUP  # of each weight, so that counts cannot overflow
CHOSEN_LENGTH = 2 * (MOST_PLANES + GROUP)
NOTHING = np.float32(-9)


@helper
def tiles_of(line: Any) -> Any:
    return (line[at.ROWS] + TILE - 1) // TILE


@helper
def _choose(line: Any, rotated: Any, chosen: Any, fit: Any) -> Any:
    """List the planes to read, as `add_planes` takes them, heavy ones first. Return where each kind ends."""
    width = len(rotated)
    axis = array_at(line[at.AXIS], width, np.float32)
    along = np.float32(0)
    for dimension in range(width):
        along += rotated[dimension] * axis[dimension]
    rest = np.sqrt(max(1 - along * along, 1e-8))
    deviation = rest / np.sqrt(width)
    count, heavy_end, agreement, total, squares = 0, 0, 1e-12, 0, 1e-12
    for weight in (2, 1):
        smallest, past = (HEAVY * deviation, 9.0) if weight == 2 else (LIGHT * deviation, HEAVY * deviation)
        start, size = count, 0.0
        for dimension in range(width):
            value = rotated[dimension] - along * axis[dimension]
            chosen[count, 0], chosen[count, 1] = dimension * PLANE_BYTES, -np.int64(value < 0)
            taken = (abs(value) >= smallest) & (abs(value) < past) & (count - start < MOST_PLANES)
            count, size = count + taken, size + taken * abs(value)
        agreement, total = agreement + weight * size, total + weight * (count - start)
        squares += weight * weight * (count - start)
        while count % GROUP:
            chosen[count, 0], chosen[count, 1] = width * PLANE_BYTES, 0
            count += 1
        heavy_end = count if weight == 2 else heavy_end
    for place in range(GROUP):  # after the last group, prefetch the next tile's first
        chosen[count + place, 0] = chosen[place, 0] + (width + 1) * PLANE_BYTES
    # The sum of weighted signs, 2 * count - total, has the mean `per_cosine` times the cosine of the two rests.
    per_cosine = np.sqrt(2 / np.pi) * agreement / deviation
    fit[ALONG], fit[GAIN], fit[SHIFT] = along, 2 * rest / per_cosine, total * rest / per_cosine
    fit[NOISE] = rest * np.sqrt(max(squares / per_cosine**2 - 1 / width, 0))
    return heavy_end, count


@helper
def estimate(line: Any, rotated: Any, chosen: Any, fit: Any, counters: Any, leaders: Any, bests: Any) -> None:
    """Fill `counters` for each tile; and for each word, its slots with the highest count and their estimate."""
    heavy_end, end = _choose(line, rotated, chosen, fit)
    tiles = tiles_of(line)
    allowed = array_at(line[at.ALLOWED_SLOTS], tiles * TILE_WORDS, np.uint64)
    for tile in range(tiles):
        counter, first = counters[tile], tile * TILE_WORDS
        for bit in range(COUNTER_PLANES):
            for word in range(TILE_WORDS):
                counter[bit, word] = 0
        planes = line[at.PLANES] + tile * (len(rotated) + 1) * PLANE_BYTES
        for group in range(0, end, GROUP):
            target = np.int64(counter.ctypes.data) + (PLANE_BYTES if group < heavy_end else 0)
            for step in range(0, PLANE_BYTES, STEP_BYTES):
                add_planes(planes + step, np.int64(chosen.ctypes.data) + 16 * group, target + step)
        leading, highest = leaders[first : first + TILE_WORDS], counter[COUNT_BITS]  # the spare plane is free now
        for word in range(TILE_WORDS):
            leading[word] = allowed[np.uint64(first + word)]
        for bit in range(COUNT_BITS - 1, -1, -1):
            plane = counter[bit]
            for word in range(TILE_WORDS):
                ahead = leading[word] & plane[word]
                highest[word] += highest[word] + np.uint64(ahead != 0)
                leading[word] = ahead if ahead else leading[word]
        parts, rests = _bounds(line, fit)
        along, gain, shift = fit[ALONG], fit[GAIN], fit[SHIFT]
        for word in range(TILE_WORDS):
            place = np.uint64(first + word)
            best = along * parts[place] + rests[place] * (gain * np.float32(np.int32(highest[word])) - shift)
            bests[place] = best if leading[word] else NOTHING


@helper
def _bounds(line: Any, fit: Any) -> Any:
    """For each word: its part along the axis that suits the query best, and its longest rest."""
    words = tiles_of(line) * TILE_WORDS
    parts = array_at(line[at.WORD_BOUNDS] + 4 * words * (HIGH if fit[ALONG] > 0 else LOW), words, np.float32)
    return parts, array_at(line[at.WORD_BOUNDS] + 4 * words * REST, words, np.float32)


@helper
def _mark(line: Any, word: int, slots: Any, marks: Any) -> None:
    slot_rows = array_at(line[at.SLOT_ROWS], line[at.ROWS], np.uint32)
    while slots:
        row = np.uint64(slot_rows[64 * word + lowest_bit(slots)])
        marks[row >> np.uint64(6)] |= ONE << (row & np.uint64(63))
        slots &= slots - ONE


@helper
def mark_leaders(line: Any, leaders: Any, bests: Any, floor: float, marks: Any) -> None:
    for word in range(tiles_of(line) * TILE_WORDS):
        if bests[word] >= floor:
            _mark(line, word, leaders[word], marks)


@helper
def mark_contenders(line: Any, fit: Any, counters: Any, bests: Any, bars: Any, margins: Any, marks: Any) -> None:
    """Mark each row whose estimate is within `margins[i]` times the noise of `bars[i]`, for either i."""
    parts, rests = _bounds(line, fit)
    allowed = array_at(line[at.ALLOWED_SLOTS], len(rests), np.uint64)
    for word in range(len(rests)):
        noise = rests[word] * fit[NOISE]
        bar = max(min(bars[0] - margins[0] * noise, bars[1] - margins[1] * noise), -2.0)
        if bests[word] < bar:
            continue
        least = np.int64(max(((bar - fit[ALONG] * parts[word]) / rests[word] + fit[SHIFT]) / fit[GAIN], 0))
        reached = allowed[word]
        for bit in range(COUNT_BITS):
            plane, needed = counters[word // TILE_WORDS, bit, word % TILE_WORDS], np.uint64(-(least >> bit & 1))
            reached = (reached & plane) | ((reached | plane) & ~needed)
        _mark(line, word, reached & allowed[word], marks)
