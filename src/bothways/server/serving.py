"""Run an app on uvicorn."""

import socket
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import uvicorn
from starlette.types import ASGIApp
from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

from bothways.arguments import whole_number
from bothways.errors import InputError
from bothways.server import limits

KEEP_ALIVE_SECONDS = 75  # longer than clients and proxies keep a connection, so it is they who close it
BACKLOG = 2048


def listen(host: str = "127.0.0.1", port: int = 8000) -> socket.socket:
    """Claim an address. Port 0 takes any that is free."""
    address = host, whole_number("The port", port, 0, 65535)
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        listener = socket.create_server(address, family=family, backlog=BACKLOG)
    except (OSError, TypeError) as error:
        raise InputError(f"Cannot listen on {host} port {port}: {error}") from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
    return listener


def serve(app: ASGIApp, listener: socket.socket | None = None) -> None:
    """Answer requests until interrupted; those in progress are finished first."""
    with suppress(KeyboardInterrupt):
        _server(app).run([listener or listen()])


@contextmanager
def running(app: ASGIApp, port: int = 0) -> Iterator[str]:
    """Serve on loopback from a thread, as in a notebook or a test, and give the URL."""
    with listen(port=port) as listener:
        server, url = _server(app), url_of(listener)
        thread = threading.Thread(target=server.run, args=([listener],), name="bothways-server", daemon=True)
        thread.start()
        try:
            yield url
        finally:
            server.should_exit = True
            thread.join()


def url_of(listener: socket.socket) -> str:
    """Where this machine reaches it."""
    address, port = listener.getsockname()[:2]
    address = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(address, address)
    return f"http://[{address}]:{port}" if ":" in address else f"http://{address}:{port}"


def _server(app: ASGIApp) -> uvicorn.Server:
    config = uvicorn.Config(
        app,
        http=_BoundedHead,
        ws="none",
        access_log=False,  # URLs hold queries
        log_level="warning",
        proxy_headers=False,
        server_header=False,
        backlog=BACKLOG,
        timeout_keep_alive=KEEP_ALIVE_SECONDS,
    )
    return uvicorn.Server(config)


class _BoundedHead(HttpToolsProtocol):
    """uvicorn's fast parser would buffer a URL or a header of any length, before the token is checked."""

    _head_bytes: int | None = None  # None outside a request's head

    def on_message_begin(self) -> None:
        self._head_bytes = 0
        super().on_message_begin()

    def on_headers_complete(self) -> None:
        self._head_bytes = None
        super().on_headers_complete()

    def data_received(self, data: bytes) -> None:
        super().data_received(data)
        if self._head_bytes is not None:
            self._head_bytes += len(data)
            if self._head_bytes > limits.HEAD_BYTES and not self.transport.is_closing():
                self.send_400_response("The URL and the headers are too long.")
