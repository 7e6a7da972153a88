"""Everything that bothways raises or warns of.

BothwaysError
├── InputError (ValueError)         a bad argument, document, filter or file
│   └── SettingsError               settings that differ from the index's own
├── ModelError                      a model cannot be fetched, loaded or run
│   └── UnknownModelError (ValueError)
├── MissingExtraError (ImportError) an optional dependency is not installed
└── StorageError                    the index cannot be read or written
    ├── DamagedIndexError           a file fails its checksum or is missing
    ├── LockTimeoutError            another writer held the index for too long
    └── ReadOnlyError               a write to an index opened with read_only=True

BothwaysWarning (UserWarning)
"""

from collections.abc import Iterator
from contextlib import contextmanager


class BothwaysError(Exception):
    pass


class InputError(BothwaysError, ValueError):
    pass


class SettingsError(InputError):
    pass


class ModelError(BothwaysError):
    pass


class UnknownModelError(ModelError, ValueError):
    pass


class MissingExtraError(BothwaysError, ImportError):
    pass


class StorageError(BothwaysError):
    pass


class DamagedIndexError(StorageError):
    pass


class LockTimeoutError(StorageError):
    pass


class ReadOnlyError(StorageError):
    pass


class BothwaysWarning(UserWarning):
    pass


@contextmanager
def needs_extra(extra: str, purpose: str) -> Iterator[None]:
    """Turn a failed import inside the block into advice on what to install."""
    try:
        yield
    except ImportError as error:
        advice = f'Install bothways[{extra}]: in a clone, pip install ".[{extra}]"'
        raise MissingExtraError(f"{purpose} needs the {extra} extra ({error}). {advice}") from error
