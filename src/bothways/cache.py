"""Where compiled models and the command line's indexes are kept."""

import os
from pathlib import Path

import platformdirs


def cache_folder(name: str) -> Path:
    """A folder in the user's cache that only its owner can read."""
    folder = Path(os.environ.get("BOTHWAYS_CACHE") or platformdirs.user_cache_dir("bothways")) / name
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    return folder
