"""The ranking's fitted parts, for one set of coefficients."""

from collections.abc import Mapping

from bothways.ranking.adaptive import Adaptive
from bothways.ranking.blending import Blend
from bothways.ranking.coefficients import SHIPPED
from bothways.ranking.relevance import Relevance


class Fitted:
    def __init__(self, tuning: Mapping[str, float] | None = None) -> None:
        self.tuning, coefficients = tuning, {**SHIPPED, **(tuning or {})}
        self.adaptive, self.relevance, self.blend = Adaptive(coefficients), Relevance(coefficients), Blend(coefficients)
