"""Number the distinct pieces of many texts, so that each is analysed once."""

from typing import Any

import numpy as np

from bothways.kernels.compiling import helper, kernel
from bothways.text.analysis import PIECE

IN_PIECE = np.array([PIECE.match(chr(byte)) is not None for byte in range(256)])
# Such punctuation means nothing at either end of a piece, and dropping it there makes fewer distinct ones.
LOOSE = np.array([chr(byte) in "./&'" for byte in range(256)])
SPACE, LOWER_A, LOWER_Z, LOWERCASE_BIT = ord(" "), ord("a"), ord("z"), 32


@helper
def _is_plain(text: Any, start: int, end: int) -> bool:
    """Whether a piece is an ASCII word in one case, but for a capital at the start. Its term is just its stem."""
    plain, case = True, text[end - 1] & LOWERCASE_BIT
    for at in range(start, end):
        letter = np.uint8((text[at] | LOWERCASE_BIT) - LOWER_A) <= LOWER_Z - LOWER_A
        plain &= letter & ((text[at] & LOWERCASE_BIT == case) | ((at == start) & (case != 0)))
    return plain


@helper
def _slot(slots: Any, code: Any, spelled: Any, start: int, end: int, starts: Any) -> Any:
    """The slot of the piece at `spelled[start:end]`, or the free one where it belongs."""
    slot = np.int64(code >> np.uint64(20)) & (len(slots) - 1)
    while slots[slot]:
        if slots[slot] >> np.uint64(32) == code >> np.uint64(32):
            number = np.int64(slots[slot] & np.uint64(0xFFFFFFFF)) - 1
            other = np.int64(starts[number])
            same = starts[number + 1] - other == end - start + 1
            for at in range(end - start if same else 0):
                same &= spelled[other + at] == spelled[start + at]
            if same:
                break
        slot = (slot + 1) & (len(slots) - 1)
    return slot


@kernel
def number_pieces(text: Any, text_ends: Any) -> Any:
    """For UTF-8 texts laid end to end, return:

    the number of each piece in turn; where each text's pieces end; the distinct pieces, each followed
    by a space; and which of them are plain words, which are in lower case.
    """
    most = (len(text) + len(text_ends)) // 2 + 1
    numbers, starts, plain = np.empty(most, np.uint32), np.empty(most + 1, np.uint32), np.empty(most, np.bool_)
    codes, spelled = np.empty(most, np.uint64), np.empty(len(text) + most, np.uint8)
    piece_ends, slots = np.empty(len(text_ends), np.int64), np.zeros(1024, np.uint64)
    starts[0] = at = count = distinct = 0
    for passage in range(len(text_ends)):
        stop = text_ends[passage]
        while at < stop:
            if not IN_PIECE[text[at]] or LOOSE[text[at]]:
                at += 1
                continue
            start = at
            while at < stop and IN_PIECE[text[at]]:
                at += 1
            end = at
            while LOOSE[text[end - 1]]:
                end -= 1
            is_plain, free = _is_plain(text, start, end), np.int64(starts[distinct])
            code = np.uint64(0)
            for offset in range(end - start):
                spelled[free + offset] = byte = text[start + offset] | np.uint8(LOWERCASE_BIT * is_plain)
                code = (code ^ np.uint64(byte)) * np.uint64(0x9E3779B97F4A7C15)
                code ^= code >> np.uint64(29)
            slot = _slot(slots, code, spelled, free, free + end - start, starts)
            if not slots[slot]:
                spelled[free + end - start] = SPACE
                codes[distinct], plain[distinct] = code, is_plain
                distinct += 1
                starts[distinct] = free + end - start + 1
                slots[slot] = code >> np.uint64(32) << np.uint64(32) | np.uint64(distinct)
            numbers[count] = (slots[slot] & np.uint64(0xFFFFFFFF)) - np.uint64(1)
            count += 1
            if 2 * distinct > len(slots):
                slots = np.zeros(4 * len(slots), np.uint64)
                for old in range(distinct):
                    slot = _slot(slots, codes[old], spelled, np.int64(starts[old]), starts[old + 1] - 1, starts)
                    slots[slot] = codes[old] >> np.uint64(32) << np.uint64(32) | np.uint64(old + 1)
        piece_ends[passage] = count
    return numbers[:count], piece_ends, spelled[: starts[distinct]], plain[:distinct]
