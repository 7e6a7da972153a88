"""Named arrays in one immutable file, checksummed as a whole and memory-mapped."""

import hashlib
import math
import mmap
from pathlib import Path

import msgspec
import numpy as np
import xxhash

from bothways.backends.local.disk import Disk
from bothways.blobs import Arrays
from bothways.errors import DamagedIndexError

ALIGNMENT = 64
Contents = dict[str, tuple[str, tuple[int, ...]]]


def write_arrays(disk: Disk, path: Path, arrays: Arrays) -> int:
    """Return the file's checksum."""
    contents = msgspec.json.encode({name: (array.dtype.str, array.shape) for name, array in arrays.items()})
    bodies = [np.ascontiguousarray(array).reshape(-1).view(np.uint8).data for array in arrays.values()]
    chunks: list[bytes | memoryview] = []
    digest = xxhash.xxh3_64()
    for body in (memoryview(contents + b"\n"), *bodies):
        chunks += [body, bytes(-len(body) % ALIGNMENT)]
    for chunk in chunks:
        digest.update(chunk)
    disk.write_file(path, chunks)
    return digest.intdigest()


def map_arrays(path: Path, checksum: int | None) -> Arrays:
    """The file's arrays, once it has been found to match `checksum`. Kernels trust them blindly."""
    with path.open("rb") as file:
        # Read, not mapped, so that checking a file does not make it resident.
        if checksum is not None and hashlib.file_digest(file, xxhash.xxh3_64).intdigest() != checksum:
            raise DamagedIndexError(f"{path} is damaged: it does not match its checksum")
        mapped = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
    contents = mapped.readline()
    arrays, offset = {}, len(contents)
    for name, (kind, shape) in msgspec.json.decode(contents, type=Contents).items():
        offset += -offset % ALIGNMENT
        arrays[name] = np.frombuffer(mapped, kind, math.prod(shape), offset).reshape(shape)
        offset += arrays[name].nbytes
    return arrays
