"""One round's candidates, in ranked order, as they become hits."""

from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bothways.backends.protocol import View
from bothways.hit import Hit
from bothways.ranking.candidates import Candidates, Floats
from bothways.ranking.evidence import Evidence
from bothways.text.highlights import highlights


class Pool:
    """`order` lists positions in `candidates`, best first, and `scores` goes with `order`."""

    def __init__(
        self, view: View, candidates: Candidates, evidence: Evidence, scores: Floats, relevance: Floats
    ) -> None:
        self._view, self.candidates, self.evidence, self.relevance = view, candidates, evidence, relevance
        self.order = np.lexsort((candidates.keys, -scores))
        self.scores = scores[self.order]
        self.rerank_scores: dict[int, float] = {}

    def keep(self, places: NDArray[Any]) -> None:
        self.order, self.scores = self.order[places], self.scores[places]

    def rescore(self, scores: Floats) -> None:
        """Sort again. Ties keep their order."""
        self.scores = scores
        self.keep(np.argsort(-scores, kind="stable"))

    def handles(self, positions: NDArray[np.intp]) -> list[Any]:
        """For each, the passage from the arm that ranks its document higher."""
        keyword, semantic = self.candidates.keyword, self.candidates.semantic
        if keyword is None or semantic is None:
            return (keyword or semantic).handles[positions].tolist()  # type: ignore[union-attr]
        first, second = keyword.handles[positions].tolist(), semantic.handles[positions].tolist()
        if first == second:
            return first
        ranks = zip(keyword.ranks[positions].tolist(), semantic.ranks[positions].tolist(), strict=True)
        return [
            a if rank and (not other or rank <= other) else b
            for a, b, (rank, other) in zip(first, second, ranks, strict=True)
        ]

    def hits(self, start: int, stop: int) -> list[Hit]:
        positions = self.order[start:stop]
        hits = self._view.hits(self.handles(positions))
        for hit, score, relevance in zip(
            hits, self.scores[start:stop].tolist(), self.relevance[positions].tolist(), strict=True
        ):
            hit.score, hit.relevance = score, relevance
        if arm := self.candidates.keyword:
            highlighter = partial(highlights, arm.query.analyzer, arm.query.weights)
            for hit, score, rank in zip(
                hits, arm.scores[positions].tolist(), arm.ranks[positions].tolist(), strict=True
            ):
                hit.keyword_score, hit.keyword_rank, hit._highlighter = score, rank or None, highlighter
        if other := self.candidates.semantic:
            for hit, score, rank in zip(
                hits, other.scores[positions].tolist(), other.ranks[positions].tolist(), strict=True
            ):
                hit.semantic_score, hit.semantic_rank = score, rank or None
        if self.rerank_scores:
            for hit, position in zip(hits, positions.tolist(), strict=True):
                hit.rerank_score = self.rerank_scores.get(position)
        return hits
