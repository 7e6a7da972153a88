"""The kernel that finds ranges in a sorted dictionary of keys, and marks their documents."""

from typing import Any

import numpy as np

from bothways.kernels.compiling import helper, kernel


@helper
def _first_not_below(keys: Any, key_starts: Any, bounds: Any, start: int, end: int) -> int:
    low, high = 0, len(key_starts) - 1
    while low < high:
        middle = (low + high) >> 1
        first, length, same = key_starts[middle], key_starts[middle + 1] - key_starts[middle], 0
        shared = min(length, end - start)
        while same < shared and keys[first + same] == bounds[start + same]:
            same += 1
        if keys[first + same] < bounds[start + same] if same < shared else length < end - start:
            low = middle + 1
        else:
            high = middle
    return low


@kernel
def mark_ranges(keys: Any, key_starts: Any, documents: Any, starts: Any, bounds: Any, ends: Any, mask: Any) -> None:
    for bound in range(0, len(ends) - 1, 2):
        first = _first_not_below(keys, key_starts, bounds, ends[bound], ends[bound + 1])
        past = _first_not_below(keys, key_starts, bounds, ends[bound + 1], ends[bound + 2])
        for posting in range(starts[first], starts[past]):
            mask[documents[np.uint64(posting)]] = True
