"""Locks between processes and threads. The system releases them when their holder dies."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from bothways.errors import LockTimeoutError

WRITE_LOCK, QUEUE_LOCK = "bothways.lock", "bothways.queue"
POLL_SECONDS = 0.001


class FileLock:
    """Each one opens its file anew, so it excludes other threads as it does other processes."""

    def __init__(self, path: Path | str) -> None:
        import portalocker

        self._locker = portalocker
        self._file: IO[bytes] = open(path, "ab", buffering=0)  # noqa: SIM115
        self._held = False

    def acquire(self, deadline: float = 0.0) -> bool:
        while not self._held:
            try:
                self._locker.lock(self._file, self._locker.LOCK_EX | self._locker.LOCK_NB)
                self._held = True
            except self._locker.AlreadyLocked:
                if time.monotonic() >= deadline:
                    break
                time.sleep(POLL_SECONDS)
            except self._locker.LockException as error:
                raise OSError(f"its file system cannot lock files ({error})") from error
        return self._held

    def __enter__(self) -> "FileLock":
        return self

    def __exit__(self, *_: object) -> None:
        with self._file:
            if self._held:  # closing is not enough: a forked child may have the file open too
                self._locker.unlock(self._file)


@contextmanager
def write_lock(folder: Path, timeout: float) -> Iterator[None]:
    """A waiting writer holds the queue's lock, so a busy one cannot take the index again ahead of it."""
    deadline = time.monotonic() + timeout
    with FileLock(f"{folder}/{WRITE_LOCK}") as lock:
        with FileLock(f"{folder}/{QUEUE_LOCK}") as queue:
            if not (queue.acquire(deadline) and lock.acquire(deadline)):
                raise LockTimeoutError(
                    f"Another writer has held the index at {folder} for over {timeout:g} s, so nothing was "
                    "written. Try again, or open the index with a longer timeout="
                )
        yield
