"""The ranking's fitted numbers. scripts/fit_ranking.py writes those that ship."""

from collections.abc import Iterable, Mapping
from enum import IntEnum
from importlib.resources import files

import msgspec
import numpy as np

from bothways import arguments
from bothways.errors import InputError
from bothways.ranking.candidates import Floats

FILE = "coefficients.json"
SHIPPED = msgspec.json.decode(files("bothways.ranking").joinpath(FILE).read_bytes(), type=dict[str, float])


def names(part: str, members: Iterable[IntEnum]) -> list[str]:
    return [f"{part}.{member.name.lower()}" for member in members]


def vector(coefficients: Mapping[str, float], part: str, kind: type[IntEnum]) -> Floats:
    """One part's coefficient for every feature, or every gate; 0 for those that it does not read."""
    return np.array([coefficients.get(name, 0.0) for name in names(part, kind)])


def checked_coefficients(given: Mapping[str, float]) -> dict[str, float]:
    if not isinstance(given, Mapping) or given.keys() - SHIPPED.keys():
        raise InputError(f"Coefficients must be a mapping with some of the keys {', '.join(SHIPPED)}")
    return {name: arguments.number(name, value, -1000, 1000) for name, value in given.items()}
