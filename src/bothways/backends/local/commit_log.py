"""The file that says what an index holds: a checkpoint, and then the changes since. See docs/format.md.

Readers take no lock and write nothing. A writer appends an entry, syncs it, and then moves the header's
mark past it. So an entry before the mark that fails its checksum is damage, and one after it was never
acknowledged. After a power cut the mark may lag, so whole entries past it count as well.
"""

import os
import struct
import time
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO

import xxhash
from msgspec import Struct

from bothways.backends.local import disk
from bothways.backends.local.disk import Disk
from bothways.errors import DamagedIndexError, StorageError

FORMAT_VERSION = 1
LOG_FILE, DRAFT_FILE = "bothways.commits", "bothways.commits.draft"
MAGIC = b"bothways"
_MARK = struct.Struct("<8sQQQQ")  # magic, version, generation, the mark, the checksum of the entry before it
_FRAME = struct.Struct("<QQ")  # an entry's length; its checksum, seeded with the one before
HEADER_SIZE = _MARK.size + 8
HEADER_TRIES = 3


class Position(Struct, frozen=True, gc=False):
    """How far a log has been read."""

    header: bytes
    generation: int  # random, and new with each checkpoint
    offset: int
    checksum: int


def _header(generation: int, offset: int, checksum: int) -> bytes:
    mark = _MARK.pack(MAGIC, FORMAT_VERSION, generation, offset, checksum)
    return mark + xxhash.xxh3_64_digest(mark)


def _framed(entry: bytes, generation: int, offset: int, checksum: int) -> tuple[bytes, Position]:
    checksum, end = xxhash.xxh3_64_intdigest(entry, checksum), offset + _FRAME.size + len(entry)
    return _FRAME.pack(len(entry), checksum) + entry, Position(
        _header(generation, end, checksum), generation, end, checksum
    )


class CommitLog:
    def __init__(self, folder: Path, disk: Disk) -> None:
        self.path, self._disk = folder / LOG_FILE, disk
        self._name = str(self.path)

    def is_at(self, position: Position, to_the_end: bool) -> bool:
        """Whether nothing was committed since `position`. Every call on an index starts with this."""
        descriptor = os.open(self._name, os.O_RDONLY | disk.BINARY)
        try:
            same = os.read(descriptor, HEADER_SIZE) == position.header
            return same and (not to_the_end or os.lseek(descriptor, 0, os.SEEK_END) == position.offset)
        finally:
            os.close(descriptor)

    def read(self, since: Position | None, to_the_end: bool) -> tuple[list[bytes], Position, bool]:
        """The entries after `since`, the new position, and whether they start with a checkpoint instead."""
        with self.path.open("rb", buffering=0) as file:
            mark = self._mark(file)
            if (
                since
                and since.generation == mark.generation
                and (found := self._entries(file, since, mark, to_the_end))
            ):
                return *found, False
            start = Position(b"", mark.generation, HEADER_SIZE, mark.generation)
            if found := self._entries(file, start, mark, to_the_end=True):
                return *found, True
        raise DamagedIndexError(f"{self.path} is damaged: a committed entry is cut short or fails its checksum")

    def _mark(self, file: BinaryIO) -> Position:
        for _ in range(HEADER_TRIES):
            file.seek(0)
            header = file.read(HEADER_SIZE)
            magic, version, generation, offset, checksum = _MARK.unpack_from(header.ljust(HEADER_SIZE, b"\0"))
            if magic == MAGIC and version > FORMAT_VERSION:
                raise StorageError(
                    f"{self.path} has format version {version}, and this release reads up to version "
                    f"{FORMAT_VERSION}. Upgrade bothways to open it"
                )
            if header == _header(generation, offset, checksum):
                return Position(header, generation, offset, checksum)
            time.sleep(0.005)  # a writer may be half-way through the header
        raise DamagedIndexError(f"{self.path} is damaged: its header fails its checksum")

    def _entries(
        self, file: BinaryIO, start: Position, mark: Position, to_the_end: bool
    ) -> tuple[list[bytes], Position] | None:
        """None if the entries from `start` do not lead to `mark`."""
        file.seek(start.offset)
        data, entries, at, checksum = file.read(), [], 0, start.checksum
        reached = (start.offset, checksum) == (mark.offset, mark.checksum)
        while (to_the_end or not reached) and at + _FRAME.size <= len(data):
            length, expected = _FRAME.unpack_from(data, at)
            entry = data[at + _FRAME.size : at + _FRAME.size + length]
            if len(entry) != length or xxhash.xxh3_64_intdigest(entry, checksum) != expected:
                break
            entries.append(entry)
            at, checksum = at + _FRAME.size + length, expected
            reached |= (start.offset + at, checksum) == (mark.offset, mark.checksum)
        return (entries, Position(mark.header, mark.generation, start.offset + at, checksum)) if reached else None

    def append(self, position: Position, entry: bytes) -> Position:
        """Commit. The caller holds the write lock, and has read the log to its end."""
        frame, after = _framed(entry, position.generation, position.offset, position.checksum)
        descriptor = os.open(self._name, os.O_WRONLY | disk.BINARY)
        try:
            if os.lseek(descriptor, 0, os.SEEK_END) != position.offset:  # what a killed writer left
                os.ftruncate(descriptor, position.offset)
                os.lseek(descriptor, position.offset, os.SEEK_SET)
            try:
                disk.write(descriptor, frame)
                self._disk.sync(descriptor)
                os.lseek(descriptor, 0, os.SEEK_SET)
                disk.write(descriptor, after.header)
            except OSError:
                with suppress(OSError):
                    os.lseek(descriptor, 0, os.SEEK_SET)
                    os.write(descriptor, position.header)
                    os.ftruncate(descriptor, position.offset)
                raise
        finally:
            os.close(descriptor)
        return after

    def restart(self, checkpoint: bytes) -> Position:
        """Replace the log by one that holds only `checkpoint`."""
        generation = int.from_bytes(os.urandom(8))
        frame, position = _framed(checkpoint, generation, HEADER_SIZE, generation)
        draft = self.path.with_name(DRAFT_FILE)
        self._disk.write_file(draft, [position.header, frame])
        disk.replace(draft, self.path)
        self._disk.sync_folder(self.path.parent)
        return position
