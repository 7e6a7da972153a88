"""One request's way through the API: read, decode, run in a lane, answer."""

import asyncio
import time
from collections.abc import Callable, Iterable, Mapping
from typing import Any, get_type_hints

import msgspec
from starlette.types import Receive, Scope, Send

from bothways.server import limits, parsing
from bothways.server.endpoints import Endpoint
from bothways.server.lanes import Lane
from bothways.server.metrics import Metrics
from bothways.server.refusals import RefusalError, overloaded, refusal_for

_HEADERS = [(b"content-type", b"application/json"), (b"cache-control", b"no-store")]
_encode = msgspec.json.Encoder(enc_hook=lambda numpy_scalar: numpy_scalar.item()).encode


def types_of(endpoint: Endpoint) -> tuple[Any, Any]:
    """The request's and the response's."""
    request, response = get_type_hints(endpoint.handler).values()
    return request, response


class Exchange:
    """Given a route's path, the ASGI app behind it."""

    def __init__(
        self, endpoints: Iterable[Endpoint], lanes: Mapping[str, Lane], metrics: Metrics, writable: bool, location: str
    ) -> None:
        self._lanes, self._metrics, self._writable, self._location = lanes, metrics, writable, location
        self._endpoints = {(e.path, e.method): (e, msgspec.json.Decoder(types_of(e)[0])) for e in endpoints}
        self._held_bytes = 0

    async def __call__(self, path: str, scope: Scope, receive: Receive, send: Send) -> None:
        started, status, body = time.perf_counter(), 200, bytearray()
        endpoint, decoder = self._endpoints[path, "POST" if scope["method"] == "POST" else "GET"]
        try:
            if endpoint.method == "GET":
                request = parsing.from_url(decoder.type, scope["query_string"])
            else:
                await self._read(body, receive, self._allowance(endpoint, dict(scope["headers"])))
                request = parsing.from_body(decoder, body)
            if endpoint.lane == "loop":
                content = _answer(endpoint.handler, request)
            else:
                lane = self._lanes["slow" if getattr(request, "rerank", False) else endpoint.lane]
                content = await lane.run(_answer, endpoint.handler, request)
        except Exception as error:
            refusal = refusal_for(error, decoder.type.__struct_fields__, self._location)
            status, response = refusal.status, refusal.response()
            del refusal  # its traceback holds this frame, and with it the body
        finally:
            self._held_bytes -= len(body)
            body.clear()
        if status == 200:
            headers = [*_HEADERS, (b"content-length", b"%d" % len(content))]
            await send({"type": "http.response.start", "status": status, "headers": headers})
            await send({"type": "http.response.body", "body": content})
        else:
            await response(scope, receive, send)
        self._metrics.record(endpoint.path, status, time.perf_counter() - started)

    def _allowance(self, endpoint: Endpoint, headers: Mapping[bytes, bytes]) -> int:
        """How long the body may be. What can be refused unread is."""
        if endpoint.lane == "write" and not self._writable:
            raise RefusalError(403, "This server is read-only. Start it with --write to change the index")
        # A browser sends no other site's JSON without asking first, which it does not do for forms and text.
        if headers.get(b"content-type", b"").partition(b";")[0].strip().lower() != b"application/json":
            raise RefusalError(415, "Content-Type must be application/json", "Content-Type")
        allowance = limits.WRITE_BODY_BYTES if endpoint.lane == "write" else limits.READ_BODY_BYTES
        if int(headers.get(b"content-length", 0)) > allowance:
            raise _too_large(allowance)
        return allowance

    async def _read(self, body: bytearray, receive: Receive, allowance: int) -> None:
        if not self._take(body, await receive(), allowance):
            return
        try:
            async with asyncio.timeout(limits.BODY_SECONDS):
                while self._take(body, await receive(), allowance):
                    pass
        except TimeoutError:
            raise RefusalError(408, f"body: it did not arrive within {limits.BODY_SECONDS} seconds", "body") from None

    def _take(self, body: bytearray, message: Mapping[str, Any], allowance: int) -> bool:
        """Add a chunk, and say whether more follow."""
        if message["type"] != "http.request":
            raise RefusalError(400, "body: the connection closed before its end", "body")
        body += (chunk := message.get("body", b""))
        self._held_bytes += len(chunk)
        if len(body) > allowance:
            raise _too_large(allowance)
        if self._held_bytes > limits.HELD_BODY_BYTES:
            raise overloaded()
        return message.get("more_body", False)


def _too_large(allowance: int) -> RefusalError:
    return RefusalError(413, f"body: the limit is {allowance:,} bytes. Send it in parts", "body")


def _answer(handler: Callable[[Any], Any], request: Any) -> bytes:
    try:
        return _encode(handler(request))
    except RecursionError:
        raise RefusalError(400, "body: nested too deep", "body") from None
