"""Who may ask. Runs before any route, and before a body is read."""

import hmac
import ipaddress
import re
from collections.abc import Collection
from functools import lru_cache

from starlette.types import ASGIApp, Receive, Scope, Send

from bothways.errors import InputError
from bothways.server.refusals import RefusalError

TOKEN_CHARACTERS = 16
TOKEN_ADVICE = (
    'Set BOTHWAYS_TOKEN to a secret, such as the output of python -c "import secrets; print(secrets.token_hex())"'
)
_AUTHORITY = re.compile(r"(?:\[(?P<ipv6>[0-9a-f:.]{2,45})\]|(?P<name>[\w.-]{1,253}?)\.?)(?::\d{1,5})?", re.ASCII)
_ORIGIN = re.compile(r"[a-z][a-z0-9+.-]*://[\w.:\[\]-]+", re.ASCII)


def host_name(authority: str) -> str | None:
    """Without the port and the brackets, or None if it is malformed."""
    match = _AUTHORITY.fullmatch(authority.lower())
    return match and (match["ipv6"] or match["name"])


@lru_cache(256)
def _address(name: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
    try:
        address = ipaddress.ip_address(name)
    except ValueError:
        return None
    return getattr(address, "ipv4_mapped", None) or address


@lru_cache(256)
def is_loopback(name: str) -> bool:
    address = _address(name)
    return address.is_loopback if address else name == "localhost" or name.endswith(".localhost")


class Access:
    """Without a token, only this machine is served, under its loopback names."""

    def __init__(self, token: str | None, hosts: Collection[str], origins: Collection[str]) -> None:
        if isinstance(hosts, str) or isinstance(origins, str):
            raise InputError("hosts and origins take lists of names, not one string")
        if token is not None and not re.fullmatch(rf"[!-~]{{{TOKEN_CHARACTERS},}}", token):
            raise InputError(
                f"A token needs {TOKEN_CHARACTERS} or more ASCII characters, and no spaces. {TOKEN_ADVICE}"
            )
        if hosts and token is None:
            raise InputError(f"Serving under another host name needs a token. {TOKEN_ADVICE}")
        self._token = None if token is None else token.encode()
        self._hosts = {host_name(host) for host in hosts}
        self.origins = [origin.lower().removesuffix("/") for origin in origins]
        if None in self._hosts:
            raise InputError(f"An allowed host is a name such as search.example.com, but these are {list(hosts)}")
        if not all(map(_ORIGIN.fullmatch, self.origins)):
            raise InputError(f"An allowed origin looks like https://app.example.com, but these are {list(origins)}")

    def check(self, scope: Scope, is_public: bool) -> None:
        headers = dict(scope["headers"])
        host = headers.get(b"host", b"").decode("latin-1").lower()
        self._check_host(host_name(host))
        if not is_public or b"origin" in headers:
            self._check_origin(headers, host)
        if self._token is None:
            peer = (scope.get("client") or ("",))[0]
            if (_address(peer) and not is_loopback(peer)) or b"x-forwarded-for" in headers or b"forwarded" in headers:
                raise RefusalError(403, "This server has no token, so it serves only its own machine")
        elif not is_public:
            scheme, _, given = headers.get(b"authorization", b"").partition(b" ")
            if scheme.lower() != b"bearer" or not hmac.compare_digest(given.strip(), self._token):
                raise RefusalError(401, "This server needs its token: Authorization: Bearer TOKEN", "Authorization")

    def _check_host(self, name: str | None) -> None:
        # Another site can point its own name at this server (DNS rebinding). It cannot own an address.
        if not (name and (is_loopback(name) or name in self._hosts or (self._token and _address(name)))):
            message = "This server does not answer to that Host. It needs --allow-host with the name, and a token"
            raise RefusalError(403, message, "Host")

    def _check_origin(self, headers: dict[bytes, bytes], host: str) -> None:
        if b"origin" in headers:
            origin = headers[b"origin"].decode("latin-1").lower()
            authority = origin.partition("://")[2]
            # A proxy may have replaced the Host, so an allowed name counts as this server's own.
            is_allowed = authority == host or origin in self.origins or host_name(authority) in self._hosts
        else:  # an image or a script tag sends no Origin
            is_allowed = headers.get(b"sec-fetch-site", b"none") in (b"none", b"same-origin")
        if not is_allowed:
            raise RefusalError(403, "Pages of another Origin may not use this server. See --allow-origin", "Origin")


class Guard:
    """Middleware. Every path is private unless it is listed."""

    def __init__(self, app: ASGIApp, access: Access, public_paths: Collection[str]) -> None:
        self._app, self._access, self._public_paths = app, access, frozenset(public_paths)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "http":
            try:
                self._access.check(scope, scope["path"].removeprefix(scope.get("root_path", "")) in self._public_paths)
            except RefusalError as refusal:
                return await refusal.response()(scope, receive, send)
        await self._app(scope, receive, send)
