"""Change a collection's documents. Each document changes atomically; a write of many does not."""

import os
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence

import msgspec

from bothways.backends.batch import Batch, agreed_width
from bothways.backends.solr import blocks, browsing, encoding
from bothways.backends.solr.blocks import Row
from bothways.backends.solr.client import Client
from bothways.backends.solr.delivery import Outbox, arrived, attempts, bodies
from bothways.backends.solr.queries import Params, any_of
from bothways.errors import InputError
from bothways.filters.keys import FILE_FIELD
from bothways.filters.tree import Filter
from bothways.filters.where import equal_to
from bothways.text.analysis import AnyAnalyzer

HELD_BYTES = 1 << 30  # a write is held back until all of it is ready, up to this size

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
        width = None
        with Outbox(self._client, self._token) as outbox:
            for batch in batches:
                width = agreed_width(width, batch.width)
                outbox.hold(self._blocks(_numbered(batch)))
                if outbox.size > HELD_BYTES:
                    claim_width(width)
                    outbox.deliver()
            claim_width(width)
            outbox.deliver()
            # Fingerprints come last, so that the next sync redoes an interrupted one.
            for paths in browsing.chunks(files, browsing.PAGE):
                self._delete(browsing.selecting(equal_to(FILE_FIELD, paths), f"*:* -writer:{self._token}"))
            if forgotten := [_file_id(path) for path, fingerprint in files.items() if fingerprint is None]:
                self._delete(Params(q=any_of("id", forgotten), fq=[]))
            outbox.hold(self._file_row(path, mark) for path, mark in files.items() if mark is not None)
            outbox.deliver()

    def update(self, where: Filter, revise: Callable[[bytes], bytes]) -> int:
        """A document that another writer changes between our reading and our writing is read again."""
        updated = 0
        for ids in browsing.in_batches(browsing.listed(self._client, browsing.selecting(where), "passages")):
            for _ in attempts(self._client):
                batch, roots = browsing.fetch(self._client, ids, where)
                for record in batch.records:
                    record.metadata = revise(record.metadata)
                versioned = zip(self._blocks(batch), roots, strict=True)
                rows = (block | {"_version_": root["_version_"]} for block, root in versioned)
                self._client.offer(body for body, _ in bodies(rows))
                done = arrived(self._client, self._token, ids)
                updated += len(done)
                if not (ids := [root["id"] for root in roots if root["id"] not in done]):
                    break
        return updated

    def delete(self, where: Filter) -> int:
        return self._delete(browsing.selecting(where))

    def _delete(self, params: Params) -> int:
        """By version, which spares a document that another writer has just moved out of the selection."""
        deleted = 0
        for roots in browsing.chunks(browsing.listed(self._client, params, "_version_"), browsing.PAGE):
            these = params | {"fq": [*params["fq"], any_of("id", [root["id"] for root in roots])]}
            deleted += len(roots)
            for _ in attempts(self._client):
                self._client.offer([_encode({"delete": roots})])
                if not (roots := list(browsing.listed(self._client, these, "_version_"))):
                    break
        return deleted

    def _blocks(self, batch: Batch) -> Iterator[Row]:
        if self._analyzer is None:
            raise InputError(f"{self._client.address.location} has a custom analyzer: pass it as analyzer=")
        return blocks.to_blocks(batch, self._analyzer, self._fields, self._token)

    def _file_row(self, path: str, fingerprint: str) -> Row:
        body = _encode((path, fingerprint)).decode()
        return {"id": _file_id(path), "kind": ["root", "file"], "body": body, "writer": self._token, "order": 0}


def _file_id(path: str) -> str:
    return f"file{encoding.root_id(path)}"


def _numbered(batch: Batch) -> Batch:
    """Documents are ordered by their writer's clock, which a thread never lets run backwards."""
    first = max(time.time_ns(), getattr(_clock, "next", 0))
    _clock.next = first + len(batch.records)
    records = [msgspec.structs.replace(record, order=first + at) for at, record in enumerate(batch.records)]
    return Batch(records, batch.codes, batch.scales)
