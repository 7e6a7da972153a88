"""Maximal marginal relevance: each next pick has the best `(1 - d) * score - d * cosine with earlier picks`."""

import numpy as np
from numpy.typing import NDArray

from bothways.ranking.candidates import Floats
from bothways.ranking.minmax import unit_range


def diversified(
    scores: Floats, vectors: Floats, diversity: float, count: int, baseline: float
) -> tuple[NDArray[np.intp], Floats]:
    """The first `count` picks, and their marginal scores, which descend. Ties go to the earlier candidate."""
    merits, overlaps = (1 - diversity) * unit_range(scores), np.zeros(len(scores))
    picks, values = np.empty(min(count, len(scores)), np.intp), np.empty(min(count, len(scores)))
    for place in range(len(picks)):
        marginal = merits - diversity * overlaps
        picks[place] = pick = marginal.argmax()
        values[place], merits[pick] = marginal[pick], -np.inf
        overlaps = np.maximum(overlaps, (vectors @ vectors[pick] - baseline) / max(1 - baseline, 0.05))
    return picks, values
