"""Change a collection's documents. Each document changes atomically; a write of many does not."""

import os
import tempfile
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import IO

import msgspec

from bothways.backends.batch import Batch, agreed_width
from bothways.backends.solr import blocks, browsing, encoding
from bothways.backends.solr.blocks import Row
from bothways.backends.solr.client import Client, RefusalError
from bothways.backends.solr.queries import any_of
from bothways.errors import InputError, LockTimeoutError, StorageError
from bothways.filters.keys import FILE_FIELD
from bothways.filters.tree import Filter
from bothways.filters.where import equal_to
from bothways.text.analysis import AnyAnalyzer

REQUEST_BYTES = 4 << 20
HELD_IN_MEMORY, HELD_BYTES = 32 << 20, 1 << 30  # a write is held back until all of it is ready, up to this size
FEWEST_ATTEMPTS = 5

_encode = msgspec.json.Encoder().encode
_clock = threading.local()


class Writer:
    """Makes one write."""

    def __init__(self, client: Client, analyzer: AnyAnalyzer | None, fields: Sequence[str]) -> None:
        self._client, self._analyzer, self._fields = client, analyzer, fields
        self._token = os.urandom(8).hex()

    def write(
        self, batches: Iterable[Batch], files: Mapping[str, str | None], claim_width: Callable[[int | None], None]
    ) -> None:
        width, sizes = None, []

        def release(held: IO[bytes]) -> None:
            claim_width(width)
            held.seek(0)
            for size in sizes:
                self._client.write(held.read(size))
            held.seek(0)
            sizes.clear()

        with tempfile.SpooledTemporaryFile(HELD_IN_MEMORY) as held:
            for batch in batches:
                width = agreed_width(width, batch.width)
                sizes += [_hold(held, body) for body in _bodies(self._blocks(_numbered(batch.without_repeats())))]
                if held.tell() > HELD_BYTES:
                    release(held)
                    self._client.commit()
            release(held)
        self._client.commit()
        if files:  # fingerprints come last, so that the next sync redoes an interrupted one
            for paths in browsing.chunks(files, browsing.PAGE):
                self.delete(equal_to(FILE_FIELD, paths))
            self._set_fingerprints(files)
            self._client.commit()

    def update(self, where: Filter, revise: Callable[[bytes], bytes]) -> int:
        updated = 0
        for ids in browsing.in_batches(browsing.listed(self._client, browsing.selecting(where), "passages")):
            for _ in self._attempts():
                batch, roots = browsing.fetch(self._client, ids, where)
                for record in batch.records:
                    record.metadata = revise(record.metadata)
                versioned = zip(self._blocks(batch), roots, strict=True)
                self._offer(_bodies(block | {"_version_": root["_version_"]} for block, root in versioned))
                ours = {"q": any_of("id", ids), "fq": f"writer:{self._token}"}
                done = {root["id"] for root in browsing.listed(self._client, ours, "order")}
                updated += len(done)
                if not (ids := [root["id"] for root in roots if root["id"] not in done]):
                    break
        return updated

    def delete(self, where: Filter) -> int:
        """It spares what this write has added, and a document that another has just moved out of `where`."""
        deleted, params = 0, browsing.selecting(where, f"*:* -writer:{self._token}")
        for roots in browsing.chunks(browsing.listed(self._client, params, "_version_"), browsing.PAGE):
            these = {"q": any_of("id", [root["id"] for root in roots])}
            deleted += len(roots)
            for _ in self._attempts():
                self._offer([_encode({"delete": roots})])
                again = params | {"fq": [*params["fq"], these["q"]]}
                if not (roots := list(browsing.listed(self._client, again, "_version_"))):
                    break
        return deleted

    def _blocks(self, batch: Batch) -> Iterator[Row]:
        if self._analyzer is None:
            raise InputError(
                f"The index at {self._client.address.location} has a custom analyzer: pass it as analyzer="
            )
        return blocks.to_blocks(batch, self._analyzer, self._fields, self._token)

    def _offer(self, bodies: Iterable[bytes]) -> None:
        """Send changes that name the versions they are meant for. The caller looks up which were taken."""
        for body in bodies:
            try:
                self._client.write(body, failOnVersionConflicts="false")
            except RefusalError as error:
                if error.status != 409:
                    raise
        self._client.commit()

    def _attempts(self) -> Iterator[int]:
        deadline, attempt = time.monotonic() + self._client.patience, 0
        while attempt < FEWEST_ATTEMPTS or time.monotonic() < deadline:
            yield (attempt := attempt + 1)
        raise LockTimeoutError(f"Other writers kept changing the same documents at {self._client.address.location}")

    def _set_fingerprints(self, files: Mapping[str, str | None]) -> None:
        rows, forgotten = [], []
        for path, fingerprint in files.items():
            id = f"file{encoding.root_id(path)}"
            if fingerprint is None:
                forgotten.append(id)
            else:
                rows.append({"id": id, "kind": ["root", "file"], "body": _encode((path, fingerprint)).decode()})
        for body in [*_bodies(rows), *(_encode({"delete": ids}) for ids in browsing.chunks(forgotten, browsing.PAGE))]:
            self._client.write(body)


def _numbered(batch: Batch) -> Batch:
    """Documents are ordered by their writer's clock, which a thread never lets run backwards."""
    first = max(time.time_ns(), getattr(_clock, "next", 0))
    _clock.next = first + len(batch.records)
    records = [msgspec.structs.replace(record, order=first + at) for at, record in enumerate(batch.records)]
    return Batch(records, batch.codes, batch.scales)


def _bodies(rows: Iterable[Row]) -> Iterator[bytes]:
    waiting, size = [], 0
    for row in rows:
        waiting.append(_encode(row))
        size += len(waiting[-1])
        if size >= REQUEST_BYTES:
            yield b"[%b]" % b",".join(waiting)
            waiting, size = [], 0
    if waiting:
        yield b"[%b]" % b",".join(waiting)


def _hold(held: IO[bytes], body: bytes) -> int:
    try:
        return held.write(body)
    except OSError as error:
        raise StorageError(f"Cannot hold the write in {tempfile.gettempdir()} until it is complete: {error}") from error
