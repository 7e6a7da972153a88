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
        self.scores = scores.take(self.order)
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
            return (keyword or semantic).handles.take(positions).tolist()  # type: ignore[union-attr]
        first, second = keyword.handles.take(positions).tolist(), semantic.handles.take(positions).tolist()
        if first == second:
            return first
        ranks = zip(keyword.ranks[positions].tolist(), semantic.ranks[positions].tolist(), strict=True)
        return [
            a if rank and (not other or rank <= other) else b
            for a, b, (rank, other) in zip(first, second, ranks, strict=True)
        ]

    def hits(self, start: int, stop: int) -> list[Hit]:
        positions, keyword, semantic = self.order[start:stop], self.candidates.keyword, self.candidates.semantic
        hits, scores, relevance = self._view.hits(self.handles(positions)), self.scores.item, self.relevance.item
        listed = list(zip(hits, positions.tolist(), strict=True))
        for place, (hit, position) in enumerate(listed, start):
            hit.score, hit.relevance = scores(place), relevance(position)
        if keyword:
            scores, ranks = keyword.scores.item, keyword.ranks.item
            highlighter = partial(highlights, keyword.query.analyzer, keyword.query.weights)
            for hit, position in listed:
                hit.keyword_score, hit.keyword_rank = scores(position), ranks(position) or None
                hit._highlighter = highlighter
        if semantic:
            scores, ranks = semantic.scores.item, semantic.ranks.item
            for hit, position in listed:
                hit.semantic_score, hit.semantic_rank = scores(position), ranks(position) or None
        for hit, position in listed if self.rerank_scores else ():
            hit.rerank_score = self.rerank_scores.get(position)
        return hits
