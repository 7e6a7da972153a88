"""Send documents, and see that they have arrived.

While a leader dies, Solr can acknowledge a request and yet drop some of the documents that it had to forward.
So nothing counts as written until it has been read back.
"""

import tempfile
import time
from collections.abc import Iterable, Iterator
from contextlib import ExitStack

import msgspec

from bothways.backends.solr.blocks import Row
from bothways.backends.solr.client import Client
from bothways.backends.solr.queries import any_of
from bothways.errors import LockTimeoutError, StorageError

REQUEST_BYTES, REQUEST_ROWS = 4 << 20, 2000
HELD_IN_MEMORY = 32 << 20
FEWEST_ATTEMPTS = 8

_encode = msgspec.json.Encoder().encode


def attempts(client: Client) -> Iterator[int]:
    """For a loop that breaks once its change has taken."""
    deadline, attempt = time.monotonic() + client.patience, 0
    while attempt < FEWEST_ATTEMPTS or time.monotonic() < deadline:
        yield (attempt := attempt + 1)
    raise LockTimeoutError(f"Other writers kept changing the same documents at {client.address.location}")


def bodies(rows: Iterable[Row]) -> Iterator[tuple[bytes, dict[str, int]]]:
    """Requests that add `rows`, each with the order of every id in it."""
    encoded, orders, size = [], {}, 0
    for row in rows:
        encoded.append(_encode(row))
        orders[row["id"]], size = row["order"], size + len(encoded[-1])
        if size >= REQUEST_BYTES or len(encoded) == REQUEST_ROWS:
            yield b"[%b]" % b",".join(encoded), orders
            encoded, orders, size = [], {}, 0
    if encoded:
        yield b"[%b]" % b",".join(encoded), orders


def arrived(client: Client, writer: str, ids: list[str]) -> dict[str, int]:
    """The order of each of `ids` that `writer` wrote last."""
    asked = {"q": any_of("id", ids), "fq": f"{{!term f=writer cache=false}}{writer}", "rows": len(ids)}
    return {row["id"]: row["order"] for row in client.read(asked | {"fl": "id,order"})["response"]["docs"]}


class Outbox(ExitStack):
    """Holds one writer's rows until `deliver`, on disk once they are many."""

    def __init__(self, client: Client, writer: str) -> None:
        super().__init__()
        self._client, self._writer = client, writer
        self._file = self.enter_context(tempfile.SpooledTemporaryFile(HELD_IN_MEMORY))  # noqa: SIM115
        self._requests: list[tuple[int, dict[str, int]]] = []

    @property
    def size(self) -> int:
        return self._file.tell()

    def hold(self, rows: Iterable[Row]) -> None:
        for body, orders in bodies(rows):
            try:
                self._requests.append((self._file.write(body), orders))
            except OSError as error:
                raise StorageError(f"Cannot hold the write in {tempfile.gettempdir()}: {error}") from error

    def deliver(self) -> None:
        """All that is held is durable and visible on return. Of rows with one id, the last stays."""
        latest = {id: order for _, orders in self._requests for id, order in orders.items()}
        for body, _ in self._held():
            self._client.write(body)
        if latest:
            self._client.commit()
        for body, orders in self._held():
            self._confirm(body, {id: order for id, order in orders.items() if latest[id] == order})
        self._file.seek(0)
        self._requests.clear()

    def _held(self) -> Iterator[tuple[bytes, dict[str, int]]]:
        self._file.seek(0)
        return ((self._file.read(size), orders) for size, orders in self._requests)

    def _confirm(self, body: bytes, awaited: dict[str, int]) -> None:
        """A row that another writer has replaced meanwhile looks lost too. To write it again is just to come later."""
        for _ in attempts(self._client):
            found = arrived(self._client, self._writer, list(awaited))
            if not (awaited := {id: order for id, order in awaited.items() if found.get(id) != order}):
                return
            rows = [row for row in msgspec.json.decode(body) if awaited.get(row["id"]) == row["order"]]
            self._client.write(_encode(rows))
            self._client.commit()
