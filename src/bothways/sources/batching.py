"""Group readings into writes, and read the next group while the last one is being encoded."""

import threading
import time
from collections.abc import Generator, Iterator
from concurrent.futures import ThreadPoolExecutor

from bothways.sources.reading import Reading

SMALLEST, LARGEST = 4_000, 8_000_000  # characters
SECONDS = 5  # about what a write should take: long beside its fixed cost, and little to lose to an interruption


def batches(readings: Iterator[Reading]) -> Generator[list[Reading], None, None]:
    """Batches start small, and grow for as long as the caller deals with them quickly."""
    stopped = threading.Event()

    def take(room: float) -> list[Reading]:
        batch: list[Reading] = []
        while room > 0 and not stopped.is_set() and (reading := next(readings, None)):
            batch.append(reading)
            room -= reading.size
        return batch

    with ThreadPoolExecutor(1, "bothways-reader") as reader:
        try:
            room: float = SMALLEST
            coming = reader.submit(take, room)
            while batch := coming.result():
                coming, begun = reader.submit(take, room), time.monotonic()
                yield batch
                pace = sum(reading.size for reading in batch) / max(time.monotonic() - begun, 1e-3)
                room = max(SMALLEST, min(pace * SECONDS, 3 * room, LARGEST))
        finally:
            stopped.set()
