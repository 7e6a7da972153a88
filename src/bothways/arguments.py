"""Checks of plain arguments, with messages that name the argument."""

import math
import os
from numbers import Integral, Real
from pathlib import Path

from bothways.errors import InputError


def whole_number(name: str, value: object, low: int, high: int) -> int:
    if type(value) is not int and (isinstance(value, bool) or not isinstance(value, Integral)):
        raise InputError(f"{name} must be a whole number, not {value!r}")
    if not low <= (whole := int(value)) <= high:
        raise InputError(f"{name} must be from {low:,} to {high:,}, not {whole:,}")
    return whole


def number(name: str, value: object, low: float, high: float = 1e12) -> float:
    if isinstance(value, bool) or not isinstance(value, Real) or value != value or abs(value) == math.inf:
        raise InputError(f"{name} must be a finite number, not {value!r}")
    if value < low or not value <= high:
        raise InputError(f"{name} must be from {low:g} to {high:g}, not {value!r}")
    return float(value)


def path(value: str | os.PathLike[str]) -> Path:
    """Absolute, with a leading ~ expanded. Unlike pathlib's, this expansion accepts a name such as ~draft."""
    if not isinstance(value, str | os.PathLike):
        raise InputError(f"Expected a path, not {value!r:.80}")
    return Path(os.path.expanduser(value)).resolve()
