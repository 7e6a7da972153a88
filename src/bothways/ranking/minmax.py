"""Min-max fusion: the weighted mean of each arm's `(score - lowest) / (highest - lowest)` over the candidates."""

import numpy as np

from bothways.ranking.candidates import Candidates, Floats


def minmax(candidates: Candidates, weights: tuple[float, float]) -> Floats:
    arms = zip((candidates.keyword, candidates.semantic), weights, strict=True)
    return sum(weight / sum(weights) * unit_range(arm.scores) for arm, weight in arms if arm)  # type: ignore[return-value]


def unit_range(scores: Floats) -> Floats:
    low, high = float(scores.min()), float(scores.max())
    return (scores.astype(np.float64) - low) / (high - low) if high > low else np.full(len(scores), float(high > 0))
