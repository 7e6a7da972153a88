"""Blend a reranker's scores with the fused ones: `(1 - s) * fused + s * reranked`, with `s` chosen for each query.

The default cross-encoder was trained on prose: it helps there, and hurts on code and product names. So its share is
a logistic function of how much of the candidates' text is not plain words. Any other reranker gets an equal say.
"""

import math
from collections.abc import Mapping, Sequence

from bothways.ranking.candidates import Floats

SCALES = ("blend.reranked", "blend.fused")
SHARE = ("blend.constant", "blend.symbols")
USUAL_DEVIATION = 1.2  # of adaptive fusion's best scores; those of other fusions are brought to it
CHARACTERS_READ = 2000


def share_inputs(texts: Sequence[str]) -> tuple[float, float]:
    words = [word for text in texts for word in text[:CHARACTERS_READ].split()]
    symbols = sum(not word.rstrip(".,;:?!").isalpha() for word in words) / max(len(words), 1)
    return 1.0, (3 * symbols) ** 2  # squared, as prose has some numbers and brackets too


class Blend:
    def __init__(self, coefficients: Mapping[str, float]) -> None:
        self._scales, self._share = ([coefficients.get(name, 1.0) for name in names] for names in (SCALES, SHARE))

    def __call__(self, texts: Sequence[str], fused: Floats, logits: Floats, is_adaptive: bool) -> Floats:
        """For the default cross-encoder."""
        gate = sum(weight * value for weight, value in zip(self._share, share_inputs(texts), strict=True))
        share = 1 / (1 + math.exp(-min(max(gate, -30), 30)))
        fused = fused if is_adaptive else USUAL_DEVIATION * _standard(fused)
        return share * self._scales[0] * logits + (1 - share) * self._scales[1] * fused


def evenly(fused: Floats, reranked: Floats) -> Floats:
    """The reranker was asked for, so it wins a draw, as when it reverses two candidates."""
    return 0.45 * _standard(fused) + 0.55 * _standard(reranked)


def _standard(scores: Floats) -> Floats:
    return (scores - scores.mean()) / (float(scores.std()) or 1)
