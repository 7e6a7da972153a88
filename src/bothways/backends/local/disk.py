"""Every write, sync and rename of an index's files. Tests inject faults here."""

import errno
import os
import sys
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from bothways.errors import StorageError

BINARY = getattr(os, "O_BINARY", 0)
WINDOWS_RETRIES, RETRY_SECONDS = 200, 0.005


@contextmanager
def reporting(action: str, folder: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise StorageError(f"Cannot {action} the index at {folder}: {error}") from error


def write(descriptor: int, data: bytes | memoryview) -> None:
    rest = memoryview(data)
    while rest:
        rest = rest[os.write(descriptor, rest) :]


def sync(descriptor: int) -> None:
    if sys.platform == "darwin":  # there, fsync leaves the data in the drive's cache
        import fcntl

        with suppress(OSError):  # network file systems have only fsync
            fcntl.fcntl(descriptor, fcntl.F_FULLFSYNC)
            return
    os.fsync(descriptor)


def replace(source: Path, target: Path) -> None:
    # Windows refuses while a reader has the target open, which is never for long.
    for _ in range(WINDOWS_RETRIES if sys.platform == "win32" else 0):
        with suppress(PermissionError):
            return os.replace(source, target)
        time.sleep(RETRY_SECONDS)
    return os.replace(source, target)


def remove(path: Path) -> None:
    """Best effort: Windows keeps a file that a reader has mapped, and a later write collects it."""
    with suppress(OSError):
        path.unlink()


class Disk:
    """A temporary index is not `durable`, and skips the syncs."""

    def __init__(self, durable: bool = True) -> None:
        self._durable = durable

    def sync(self, descriptor: int) -> None:
        if self._durable:
            sync(descriptor)

    def sync_folder(self, folder: Path) -> None:
        if self._durable and sys.platform != "win32":  # Windows cannot open a folder; NTFS journals its changes
            descriptor = os.open(folder, os.O_RDONLY)
            try:
                sync(descriptor)
            except OSError as error:
                if error.errno not in (errno.EINVAL, errno.ENOTSUP):  # a file system that does not sync folders
                    raise
            finally:
                os.close(descriptor)

    def make_folder(self, folder: Path) -> None:
        if not folder.is_dir():
            self.make_folder(folder.parent)
            folder.mkdir(exist_ok=True)
            self.sync_folder(folder.parent)

    def write_file(self, path: Path, chunks: Iterable[bytes | memoryview]) -> None:
        descriptor = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_TRUNC | BINARY, 0o666)
        try:
            for chunk in chunks:
                write(descriptor, chunk)
            self.sync(descriptor)
        finally:
            os.close(descriptor)
