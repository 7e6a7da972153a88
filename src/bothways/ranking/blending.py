"""Blend a reranker's scores with the fused ones: `(1 - s) * fused + s * reranked`, with `s` chosen for each query.

The cross-encoder helps on natural questions, where it is sure of its best candidate, and hurts on code and
product names. So its share is a logistic function of how sure it is, and of how the arms fared.
"""

import math
from collections.abc import Mapping

import numpy as np

from bothways.ranking.candidates import Floats
from bothways.ranking.evidence import Evidence, Gate

SCALES = ["blend.fused", "blend.reranked"]
SHARE = ["blend.constant", "blend.top_logit", "blend.top_lift"]
# Scores on other scales are brought to the spread that the fitted ones usually have.
USUAL_FUSED_DEVIATION, USUAL_LOGIT_DEVIATION, USUAL_TOP_LOGIT, USUAL_TOP_LIFT = 1.2, 3.0, 4.0, 0.55


def share_inputs(evidence: Evidence, top_logit: float) -> list[float]:
    return [1.0, top_logit / 10, USUAL_TOP_LIFT if evidence.arms == "keyword" else evidence.gates[Gate.TOP_LIFT]]


class Blend:
    def __init__(self, coefficients: Mapping[str, float]) -> None:
        self._scales, self._share = ([coefficients.get(name, 1.0) for name in names] for names in (SCALES, SHARE))

    def __call__(
        self, evidence: Evidence, fused: Floats, reranked: Floats, is_adaptive: bool, is_logit: bool
    ) -> Floats:
        inputs = share_inputs(evidence, float(reranked.max()) if is_logit else USUAL_TOP_LOGIT)
        share = 1 / (1 + math.exp(-min(max(float(np.dot(self._share, inputs)), -30), 30)))
        fused = fused if is_adaptive else _spread(fused, USUAL_FUSED_DEVIATION)
        reranked = reranked if is_logit else _spread(reranked, USUAL_LOGIT_DEVIATION)
        return (1 - share) * self._scales[0] * fused + share * self._scales[1] * reranked


def _spread(scores: Floats, deviation: float) -> Floats:
    return (scores - scores.mean()) * (deviation / (float(scores.std()) or 1))
