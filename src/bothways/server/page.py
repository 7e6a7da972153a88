"""The search page's files. They are read once, so no request's path ever reaches the disk."""

from importlib.resources import files

from starlette.responses import Response
from starlette.routing import Route

_TYPES = {"html": "text/html", "css": "text/css", "js": "text/javascript", "svg": "image/svg+xml"}
_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; base-uri 'none'; "
    "form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'"
)
_HEADERS = {
    "content-security-policy": _POLICY,
    "cross-origin-opener-policy": "same-origin",
    "referrer-policy": "same-origin",
    "x-content-type-options": "nosniff",
    "cache-control": "no-cache",
}


def fixed_route(path: str, content: bytes, media_type: str) -> Route:
    async def answer(_: object) -> Response:
        return Response(content, media_type=media_type, headers=_HEADERS)

    return Route(path, answer)


def page_routes() -> list[Route]:
    return [
        fixed_route("/" if file.name == "index.html" else f"/static/{file.name}", file.read_bytes(), media_type)
        for file in files("bothways.server").joinpath("static").iterdir()
        if (media_type := _TYPES.get(file.name.rpartition(".")[2]))
    ]
