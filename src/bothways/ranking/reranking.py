"""Order the best candidates again, by a model that reads the query and the text together."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from bothways import arguments, limits
from bothways.errors import InputError
from bothways.models.cross_encoder import DEFAULT_CROSS_ENCODER, CrossEncoder
from bothways.ranking.candidates import Floats

Scorer = Callable[[str, list[str]], Any]


@dataclass(frozen=True)
class Rerank:
    """Rerank the best `depth` candidates. With `blend`, the fused score keeps its say."""

    model: str | Path | Scorer = DEFAULT_CROSS_ENCODER
    depth: int = 20
    blend: bool = True

    def __post_init__(self) -> None:
        arguments.whole_number("Rerank's depth", self.depth, 1, limits.HITS)
        if not isinstance(self.model, str | Path) and not callable(self.model):
            raise InputError(f"rerank takes True, a model's name, a function or Rerank(...), not {self.model!r:.80}")

    @property
    def has_default_model(self) -> bool:
        model = CrossEncoder(self.model) if isinstance(self.model, str | Path) else self.model
        return isinstance(model, CrossEncoder) and model.name == DEFAULT_CROSS_ENCODER

    def scores(self, query: str, texts: list[str], device: str) -> Floats:
        scorer = CrossEncoder(self.model, device=device) if isinstance(self.model, str | Path) else self.model
        result = scorer(query, texts)
        try:
            scores = np.asarray(result, np.float64).reshape(len(texts))
        except (TypeError, ValueError):
            raise InputError(f"The reranker must return a number for each of the {len(texts)} texts") from None
        if not np.isfinite(scores).all():
            raise InputError("The reranker returned NaN or infinity")
        return scores


def above_the_rest(reranked: Floats, rest: Floats) -> Floats:
    """One array of scores, in which `rest` keeps its order and gaps, and lies below every reranked one."""
    return np.concatenate([reranked, rest - rest.max() + reranked.min() - 1]) if len(rest) else reranked
