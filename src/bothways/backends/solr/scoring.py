"""Score nominated passages by both arms, from their term counts, lengths and cosines, and rank them."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bothways import blobs
from bothways.backends.protocol import Request
from bothways.backends.solr.blocks import NUMBER_DIGITS, Row, root_of
from bothways.backends.solr.corpus import Summary
from bothways.backends.solr.nominations import Nominations
from bothways.keyword.idf import inverse_frequency
from bothways.ranking.candidates import Candidates, Floats, KeywordArm, SemanticArm
from bothways.text.query import KeywordQuery


class Scorer:
    def __init__(self, found: Nominations, request: Request, summary: Summary) -> None:
        self._found, self._request, self._summary = found, request, summary
        # Candidates in the order that breaks ties, and each one's passages by number.
        keyed = sorted((self._key(group[0]), sorted(group, key=lambda row: row["id"])) for group in found.groups)
        self._keys = np.array([key for key, _ in keyed], np.str_)
        self._rows = [row for _, group in keyed for row in group]
        self._ids = np.array([row["id"] for row in self._rows], np.str_)
        sizes = [len(group) for _, group in keyed]
        self._owners, self._starts = np.repeat(np.arange(len(keyed)), sizes), blobs.starts_of(sizes)[:-1]

    def candidates(self, query: KeywordQuery | None, asked: Sequence[str], frequencies: Sequence[int]) -> Candidates:
        """The rows have counts of the terms in `asked`. `frequencies` is for all of the query's."""
        keyword = None if query is None else self._keyword_arm(query, asked, np.array(frequencies, np.int64))
        semantic = None if self._request.vector is None else self._semantic_arm(self._request.vector)
        arms = [arm for arm in (keyword, semantic) if arm]
        nominated = np.flatnonzero(sum((arm.ranks for arm in arms), np.zeros(len(self._keys), np.int64)))
        for arm in arms:
            for name in ("ranks", "scores", "handles", *(("shares", "peaks") if arm is keyword else ("typicality",))):
                setattr(arm, name, getattr(arm, name)[nominated])
        is_all = all(arm.ranks.max(initial=0) < self._request.depth for arm in arms)
        return Candidates(self._keys[nominated], keyword, semantic, self._found.complete and is_all)

    def _key(self, row: Row) -> str:
        return f"{row['order']:016x}{root_of(row['id'])}{row['id'][-NUMBER_DIGITS:] * self._request.by_passage}"

    def _keyword_arm(self, query: KeywordQuery, asked: Sequence[str], frequencies: NDArray[np.int64]) -> KeywordArm:
        k1, b, passages = self._request.k1, self._request.b, self._found.passages
        masses = inverse_frequency(frequencies, passages) * list(query.weights.values())
        places = {term: at for at, term in enumerate(query.weights)}
        counts, peaks = np.zeros((2, len(self._rows), len(masses)))
        for at, term in enumerate(asked):
            counts[:, places[term]] = self._column(f"t{at}")
            if self._summary.has_siblings:
                peaks[:, places[term]] = self._column(f"s{at}")
        damping = k1 * (1 - b + b * self._column("length") / self._summary.mean_length)
        saturations = np.divide(counts, counts + damping[:, None], out=np.zeros_like(counts), where=counts > 0)
        weights = masses * (k1 + 1)
        shares = (saturations * weights).astype(np.float32)
        totals = shares.sum(axis=1)
        best = self._best(totals)
        peaks = np.maximum.reduceat(np.maximum((peaks * weights).astype(np.float32), shares), self._starts)
        ranks = self._ranks(totals[best]) * (totals[best] > 0)
        return KeywordArm(
            ranks, totals[best], self._ids[best], shares[best], peaks, query, frequencies, masses, passages
        )

    def _semantic_arm(self, vector: NDArray[np.float32]) -> SemanticArm:
        summary, cosines = self._summary, (2 * self._column("cosine") - 1).astype(np.float32)
        best = self._best(cosines)
        typicality = ((2 * self._column("typical") - 1) * np.linalg.norm(summary.centre)).astype(np.float32)
        spread = (*summary.spread(vector), summary.likeness, self._found.passages)
        return SemanticArm(self._ranks(cosines[best]), cosines[best], self._ids[best], typicality[best], *spread)

    def _column(self, name: str) -> NDArray[Any]:
        return np.array([row.get(name, 0) for row in self._rows], np.float64)

    def _best(self, scores: Floats) -> NDArray[np.intp]:
        """For each candidate, the row of its first passage with the highest score."""
        return np.lexsort((-scores, self._owners))[self._starts]

    def _ranks(self, scores: Floats) -> NDArray[np.int64]:
        ranks, first = np.zeros(len(scores), np.int64), np.argsort(-scores, kind="stable")[: self._request.depth]
        ranks[first] = np.arange(1, len(first) + 1)
        return ranks
