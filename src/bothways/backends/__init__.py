"""The one seam: write passages, fetch documents, return scored candidates. See `protocol`."""

import os
import re
from typing import TYPE_CHECKING, Any

from bothways.errors import InputError, StorageError, needs_extra

if TYPE_CHECKING:
    from bothways.backends.protocol import Backend

# A scheme however it is misspelt, or a host and port without one. One letter before a colon is a drive.
_MEANT_AS_URL = re.compile(
    r"\s*(?:[a-z][\w+.-]+:[/\\]|https?(?::|;?//)|[^/\\]*:\d{2,5}(?:/|$)|[^/\\]+:[^/\\]+@|[^/\\]*://)", re.IGNORECASE
)


class StaleViewError(StorageError):
    """A candidate was replaced or deleted before its text was fetched. Only a back end without snapshots raises it."""


def is_url(location: Any) -> bool:
    """Whether a location is meant for a cluster, well formed or not. Several nodes' URLs may come as a list."""
    if isinstance(location, list | tuple):
        return bool(location) and all(isinstance(item, str) and is_url(item) for item in location)
    return isinstance(location, str | os.PathLike) and bool(_MEANT_AS_URL.match(os.fsdecode(location)))


def connect(location: Any, timeout: float) -> "Backend":
    """The back end for a location. Nothing is created yet."""
    if is_url(location):
        from bothways.backends.solr.address import parse_address

        address = parse_address(location)
        with needs_extra("solr", "An index on Solr"):
            from bothways.backends.solr.backend import SolrBackend
        return SolrBackend(address, timeout)
    if location is not None and (not isinstance(location, str | os.PathLike) or location == ""):
        shown = repr(location) if location == "" else type(location).__name__  # its value may hold a password
        raise InputError(f"An index's location must be a folder's path, a Solr URL or None, not {shown}")
    from bothways.backends.local.backend import LocalBackend

    return LocalBackend(location, timeout)


def without_credentials(location: str) -> str:
    """For a message about a location that has not been opened."""
    return re.sub(r"^(\s*[\w+.-]+:?//?)?.*@", r"\1", location, flags=re.DOTALL) if is_url(location) else location
