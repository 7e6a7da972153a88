"""Many byte strings as two arrays: their bytes end to end, and where each starts."""

from collections.abc import Collection, Iterable, Sequence
from typing import Any

import numpy as np
import xxhash
from numpy.typing import NDArray

Arrays = dict[str, NDArray[Any]]


def starts_of(lengths: Iterable[int]) -> NDArray[np.int64]:
    """Zero, and then the running total."""
    return np.cumsum(np.fromiter([0, *lengths], np.int64))


def pack(name: str, items: Sequence[bytes]) -> Arrays:
    return {name: np.frombuffer(b"".join(items), np.uint8), f"{name}_starts": starts_of(map(len, items))}


def hashes(texts: Collection[str]) -> NDArray[np.uint64]:
    return np.fromiter(map(xxhash.xxh3_64_intdigest, map(str.encode, texts)), np.uint64, len(texts))


class Blobs(Sequence[bytes]):
    """Reads what `pack` made."""

    def __init__(self, arrays: Arrays, name: str) -> None:
        self.bytes, self.starts = arrays[name].data, arrays[f"{name}_starts"].data

    def __len__(self) -> int:
        return len(self.starts) - 1

    def __getitem__(self, number: int) -> bytes:  # type: ignore[override]
        return bytes(self.bytes[self.starts[number] : self.starts[number + 1]])


def read_only(array: NDArray[Any]) -> NDArray[Any]:
    """Mapped or not, an array then has one type, and a kernel that takes it compiles once."""
    array.flags.writeable = False
    return array
