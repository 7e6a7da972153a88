"""Adaptive fusion."""

from collections.abc import Mapping

import numpy as np

from bothways.ranking.candidates import Candidates, Floats
from bothways.ranking.zscore import zscore


class Adaptive:
    def __init__(self, baseline: float | None, tuning: Mapping[str, float] | None) -> None:
        self._baseline = baseline or 0.0

    def __call__(self, candidates: Candidates, weights: tuple[float, float]) -> Floats:
        return zscore(candidates, weights, self._baseline)

    def balance(self, candidates: Candidates, weights: tuple[float, float]) -> float:
        return weights[0] / sum(weights)

    def relevance(self, candidates: Candidates) -> Floats:
        arm = candidates.semantic
        return arm.scores.clip(0, 1) if arm else np.ones(len(candidates.keys))

    def blend(self, candidates: Candidates, fused: Floats, logits: Floats) -> Floats:
        return fused + 0.2 * logits


SHIPPED: dict[str, float] = {}


def checked_coefficients(given: Mapping[str, float]) -> dict[str, float]:
    return dict(given)
