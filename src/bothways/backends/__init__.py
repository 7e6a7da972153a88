"""The one seam: write passages, fetch documents, return scored candidates. See `protocol`."""

import os
from typing import Any

from bothways.backends.protocol import Backend
from bothways.errors import InputError


def connect(location: Any, timeout: float) -> Backend:
    """The back end for a location. Nothing is created yet."""
    if location is not None and (not isinstance(location, str | os.PathLike) or location == ""):
        raise InputError(f"An index's location must be a folder's path, a Solr URL or None, not {location!r:.80}")
    from bothways.backends.local.backend import LocalBackend

    return LocalBackend(location, timeout)
