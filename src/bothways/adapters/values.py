"""Python values in an index's JSON: once exactly, to come back as given, and once roughly, for filters.

Nothing is pickled, so reading an index runs no code from it.
"""

import base64
import datetime
import math
from collections.abc import Callable, Mapping
from contextlib import suppress
from decimal import Decimal
from pathlib import Path, PurePath
from typing import Any
from uuid import UUID

import numpy as np

from bothways import limits
from bothways.errors import InputError

SCALARS = frozenset({str, int, bool, type(None)})
CONTAINERS = {"list": list, "tuple": tuple, "set": set, "frozenset": frozenset}

# For each tag: the type, the way to a JSON value, and the way back. A subclass stands before its base.
SPELLINGS: dict[str, tuple[type, Callable[[Any], Any], Callable[[Any], Any]]] = {
    "float": (float, str, float),
    "bytes": (bytes, lambda value: base64.b64encode(value).decode(), base64.b64decode),
    "datetime": (datetime.datetime, datetime.datetime.isoformat, datetime.datetime.fromisoformat),
    "date": (datetime.date, datetime.date.isoformat, datetime.date.fromisoformat),
    "time": (datetime.time, datetime.time.isoformat, datetime.time.fromisoformat),
    "timedelta": (
        datetime.timedelta,
        lambda value: [value.days, value.seconds, value.microseconds],
        lambda parts: datetime.timedelta(*parts),
    ),
    "decimal": (Decimal, str, Decimal),
    "uuid": (UUID, str, UUID),
    "path": (Path, str, Path),
}


def is_json(value: Any, depth: int = 0) -> bool:
    """Whether JSON gives `value` back unchanged."""
    if (kind := type(value)) in SCALARS:
        return True
    if depth >= limits.METADATA_NESTING:
        raise InputError(f"metadata is nested more than {limits.METADATA_NESTING} deep")
    if kind is dict:
        return all(type(key) is str and is_json(item, depth + 1) for key, item in value.items())
    if kind is list:
        return all(is_json(item, depth + 1) for item in value)
    return kind is float and math.isfinite(value)


def filterable(value: Any, depth: int = 0) -> Any:
    """The nearest that `Index` takes as metadata. What cannot be compared becomes None."""
    if is_json(value, depth) or isinstance(value, str | int | datetime.date | PurePath | UUID):
        return value
    if isinstance(value, Mapping):
        return {str(key): filterable(item, depth + 1) for key, item in value.items()}
    if isinstance(value, list | tuple | set | frozenset):
        return [filterable(item, depth + 1) for item in value]
    if isinstance(value, np.generic | np.ndarray):
        return filterable(value.tolist(), depth + 1)
    return float(value) if isinstance(value, float | Decimal) and math.isfinite(value) else None


class Codec:
    """Writes each value as `[tag, JSON]`. An object that has no tag is held in memory, where that is allowed."""

    def __init__(self, may_hold: bool) -> None:
        self._may_hold = may_hold
        self.held: dict[int, Any] = {}

    def encode(self, value: Any, depth: int = 0) -> list[Any]:
        if is_json(value, depth):
            return ["json", value]
        if type(value) in CONTAINERS.values():
            return [type(value).__name__, [self.encode(item, depth + 1) for item in value]]
        if isinstance(value, dict):
            return ["dict", [[self.encode(part, depth + 1) for part in pair] for pair in value.items()]]
        if isinstance(value, np.generic | np.ndarray) and value.dtype.kind in "biufU":
            return ["numpy", [value.dtype.str, self.encode(value.tolist(), depth + 1)]]
        for tag, (kind, write, read) in SPELLINGS.items():
            with suppress(ValueError):  # a subclass may hold more than its base can read, as pandas's times do
                if type(value) is kind or (isinstance(value, kind) and read(write(value)) == value):
                    return [tag, write(value)]
        if self._may_hold:
            self.held[id(value)] = value
            return ["held", id(value)]
        if isinstance(value, str | int):  # an enum's member, which equals its value
            return ["json", str.__str__(value) if isinstance(value, str) else int(value)]
        raise InputError(f"a {type(value).__name__} in metadata cannot be saved. Convert it, or use no location")

    def decode(self, encoded: list[Any]) -> Any:
        match encoded:
            case ["json", value]:
                return value
            case ["dict", pairs]:
                return {self.decode(key): self.decode(item) for key, item in pairs}
            case ["numpy", [dtype, items]]:
                return np.array(self.decode(items), dtype)[()]
            case ["held", number]:
                return self.held.get(number)
        tag, body = encoded
        return CONTAINERS[tag](map(self.decode, body)) if tag in CONTAINERS else SPELLINGS[tag][2](body)
