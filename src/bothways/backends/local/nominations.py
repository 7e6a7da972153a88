"""The kernel that joins both arms' ranked entries into one list of candidates."""

from typing import Any

import numpy as np

from bothways.kernels import ranked
from bothways.kernels.compiling import kernel
from bothways.kernels.layout import ROW_MASK

PASSAGE_BITS = 24  # a key is the document's order and then the passage's number


@kernel
def unite(table: Any, keyword: Any, semantic: Any, by_passage: bool) -> Any:
    """Each candidate's key, a handle, and its rank in each arm."""
    most, size, count = len(keyword) + len(semantic), 16, 0
    while size < 4 * most:
        size *= 2
    found, slots = np.zeros((4, most), np.int64), np.zeros(size, np.int32)
    for arm in range(2):
        entries = semantic if arm else keyword
        for place in range(len(entries)):
            handle, key = entries[place, ranked.HANDLE], entries[place, ranked.ORDER] << PASSAGE_BITS
            if by_passage:
                key += (handle & ROW_MASK) - ranked.voting_rows(table, handle, np.bool_(False))[0]
            slot = (key + (key >> PASSAGE_BITS)) * 0x9E3779B1 >> 8 & size - 1
            while slots[slot] and found[0, slots[slot] - 1] != key:
                slot = slot + 1 & size - 1
            if not slots[slot]:
                found[0, count], found[1, count] = key, handle
                slots[slot] = count = count + 1
            found[2 + arm, slots[slot] - 1] = place + 1
    return found[0, :count], found[1, :count], found[2, :count], found[3, :count]
