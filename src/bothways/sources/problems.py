"""Why a file cannot be indexed. Messages are written to follow the file's path."""

from bothways.errors import InputError


class UnusableError(InputError):
    """The file is sound, but there is nothing in it that can be indexed: it is binary, encrypted or too large."""


class CorruptError(InputError):
    """The file may be half written or badly edited, so what the index holds of it is worth keeping."""


class MalformedError(CorruptError):
    """A record file breaks the rules of its format at a known place."""

    def __init__(self, place: str, cause: object) -> None:
        super().__init__(f"{place}: {cause}" if place else str(cause))


def check_size(what: str, size: int, limit: int, unit: str) -> None:
    if size > limit:
        raise UnusableError(f"too large: {what} {size:,} {unit}, and the limit is {limit:,}")
