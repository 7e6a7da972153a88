"""Multiply scores by factors of the caller's, such as for stock or recency."""

from collections.abc import Sequence

import numpy as np

from bothways import arguments
from bothways.ranking.candidates import Floats


def boosted(scores: Floats, factors: Sequence[object]) -> Floats:
    low, high = float(scores.min()), float(scores.max())
    if low <= 0:  # a larger factor has to mean a better place, so scores are made positive first
        scores = scores - low + ((high - low) / 10 or 1)
    numbers = (float(factor) if isinstance(factor, bool | np.bool_) else factor for factor in factors)
    return scores * np.array([arguments.number("What boost returns", factor, 0) for factor in numbers])
