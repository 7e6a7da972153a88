"""Turn whatever went wrong into a status and a message that a stranger may read."""

import logging
import re
from collections.abc import Collection

from starlette.responses import JSONResponse

from bothways.errors import BothwaysError, DamagedIndexError, InputError, LockTimeoutError
from bothways.text.display import harmless

MESSAGE_CHARACTERS = 600
_log = logging.getLogger("bothways.server")

# The library's messages start with the argument at fault, except for these.
_CULPRITS = {
    r"Cannot add document|There are more documents": ("documents",),
    r"There is no document": ("id",),
    r"Semantic search needs": ("mode", "weights"),
    r"(update|delete) needs": ("ids",),
    r"(?!where|metadata|diversity).*\bvectors?\b": ("vector", "vectors"),
}


class RefusalError(Exception):
    def __init__(self, status: int, message: str, field: str | None = None) -> None:
        super().__init__(message)
        self.status, self.field = status, field

    def response(self) -> JSONResponse:
        # Both may quote the request.
        error, field = (text and harmless(text[:MESSAGE_CHARACTERS]) for text in (str(self), self.field))
        extra = {401: {"www-authenticate": "Bearer"}, 503: {"retry-after": "1"}}.get(self.status, {})
        headers = {"x-content-type-options": "nosniff", **extra}
        return JSONResponse({"error": error, "field": field}, self.status, headers)


def overloaded() -> RefusalError:
    return RefusalError(503, "The server has too much to do. Try again shortly")


def refusal_for(error: Exception, fields: Collection[str], location: str) -> RefusalError:
    """Only a caller's own mistake is described. Other errors name files, hosts or models, and go to the log."""
    if isinstance(error, RefusalError):
        return error
    if isinstance(error, InputError):
        message = str(error).replace(location, "the index") if "/" in location or "\\" in location else str(error)
        field = _culprit(message, fields)
        return RefusalError(404 if message.startswith("There is no document") else 422, message, field)
    if isinstance(error, LockTimeoutError):
        return RefusalError(503, "Another writer is holding the index. Try again shortly")
    if isinstance(error, BothwaysError) and not isinstance(error, DamagedIndexError):
        _log.error("A request failed: %s", harmless(str(error)))
        return RefusalError(503, "The index or its model is not available. The server's log says why")
    _log.error("A request failed", exc_info=error)
    return RefusalError(500, "The server failed. Its log says why")


def _culprit(message: str, fields: Collection[str]) -> str | None:
    suspects = [name for pattern, names in _CULPRITS.items() if re.match(pattern, message) for name in names]
    return next((name for name in suspects + re.findall(r"\w+", message) if name in fields), None)
