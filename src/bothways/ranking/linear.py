"""The kernels that apply fitted coefficients to evidence. Equal rows get equal results, so ties stay ties."""

import math
from typing import Any

import numpy as np

from bothways.kernels.compiling import inlined, kernel


@inlined
def _dot(values: Any, weights: Any) -> float:
    total = 0.0
    for place in range(len(weights)):
        total += values[place] * weights[place]
    return total


@kernel
def logistic(features: Any, for_features: Any, gates: Any, for_gates: Any) -> Any:
    chances, offset = np.empty(len(features)), _dot(gates, for_gates)
    for row in range(len(features)):
        chances[row] = 1 / (1 + math.exp(-offset - _dot(features[row], for_features)))
    return chances


@kernel
def mixture(features: Any, for_features: Any, gates: Any, for_gates: Any, keyword_weight: float) -> Any:
    """The scores, and the balance. `for_features` has the keyword arm's row, the semantic arm's, and a shared one."""
    odds = math.exp(min(max(_dot(gates, for_gates), -30.0), 30.0)) * keyword_weight * keyword_weight
    balance = odds / (odds + (1 - keyword_weight) * (1 - keyword_weight))
    mixed, scores = np.empty(features.shape[1]), np.empty(len(features))
    for place in range(len(mixed)):
        mixed[place] = (
            balance * for_features[0, place] + (1 - balance) * for_features[1, place] + for_features[2, place]
        )
    for row in range(len(features)):
        scores[row] = _dot(features[row], mixed)
    return scores, balance
