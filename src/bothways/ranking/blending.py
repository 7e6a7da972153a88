"""Add a reranker's scores to the fused ones."""

from collections.abc import Mapping

from bothways.ranking.candidates import Floats
from bothways.ranking.evidence import Evidence


class Blend:
    def __init__(self, coefficients: Mapping[str, float]) -> None:
        pass

    def __call__(
        self, evidence: Evidence, fused: Floats, reranked: Floats, is_adaptive: bool, is_logit: bool
    ) -> Floats:
        return fused / (1 if is_adaptive else fused.std() or 1) + reranked / (reranked.std() or 1)
