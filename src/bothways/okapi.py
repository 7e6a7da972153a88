"""rank_bm25's `BM25Okapi`, with the same scores to the last bit, on an inverted index."""

import math
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from itertools import chain, count
from typing import Any, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from bothways import arguments
from bothways.errors import InputError
from bothways.lazy import lazy

Item = TypeVar("Item")
Floats = NDArray[np.float64]

COMMON_SHARE = 0.25  # of the documents; for a token in more, adding a whole row is quicker than scattering


class _Weights(NamedTuple):
    constants: tuple[float, float, float]
    of_postings: Floats
    of_common_terms: dict[int, Floats]


class BM25Okapi:
    """Scores documents that are lists of tokens, or anything that `tokenizer` turns into one.

    A token is any hashable value. `corpus` is rank_bm25's name for the first argument.
    """

    def __init__(
        self,
        tokenized_corpus: Iterable[Any] | None = None,
        tokenizer: Callable[[Any], Sequence[Hashable]] | None = None,
        k1: float = 1.5,
        b: float = 0.75,
        epsilon: float = 0.25,
        *,
        corpus: Iterable[Any] | None = None,
    ) -> None:
        given = corpus if tokenized_corpus is None else tokenized_corpus
        if given is None or (corpus is not None and tokenized_corpus is not None):
            raise InputError("BM25Okapi takes one corpus: a list of documents, each a list of tokens")
        self.k1, self.b = arguments.number("k1", k1, 0), arguments.number("b", b, 0)
        self.epsilon, self.tokenizer = arguments.number("epsilon", epsilon, -math.inf), tokenizer
        documents = list(map(tokenizer, given) if tokenizer else given)
        numbers: dict[Hashable, int] = defaultdict(count().__next__)
        try:
            self.doc_len = list(map(len, documents))
            terms = np.fromiter(map(numbers.__getitem__, chain.from_iterable(documents)), np.int64, sum(self.doc_len))
        except TypeError as error:
            raise InputError(f"Each document must be a list of tokens, such as strings: {error}") from None
        self._numbers, self.corpus_size = dict(numbers), len(documents)
        self.avgdl = len(terms) / max(self.corpus_size, 1)
        self._invert(terms)
        self._set_idf()
        self._weights = self._weigh()

    def get_scores(self, query: Iterable[Hashable]) -> Floats:
        """Every document's score. A repeated token counts each time."""
        if self._weights.constants != (self.k1, self.b, self.avgdl):
            self._weights = self._weigh()
        _, of_postings, of_common_terms = self._weights
        scores = np.zeros(self.corpus_size)
        for token in query:
            if not (idf := self.idf.get(token)) or (term := self._numbers.get(token)) is None:
                continue
            if term in of_common_terms:
                scores += idf * of_common_terms[term]
            else:
                postings = self._postings(term)
                np.add.at(scores, self._rows[postings], idf * of_postings[postings])
        return scores

    def get_batch_scores(self, query: Iterable[Hashable], doc_ids: Iterable[int]) -> list[float]:
        """The scores of the documents at these positions in the corpus."""
        try:
            return self.get_scores(query)[list(doc_ids)].tolist()
        except IndexError as error:
            raise InputError(f"doc_ids must be positions among the {self.corpus_size:,} documents: {error}") from None

    def get_top_n(self, query: Iterable[Hashable], documents: Sequence[Item], n: int = 5) -> list[Item]:
        """The best `n` of `documents`, which stand for the corpus, whether they match or not."""
        if len(documents) != self.corpus_size:
            raise InputError(f"get_top_n got {len(documents):,} documents, but the corpus has {self.corpus_size:,}")
        # Only the whole sort puts ties in the order that rank_bm25 gives.
        return [documents[row] for row in self.get_scores(query).argsort()[::-1][:n]]

    @lazy
    def doc_freqs(self) -> list[dict[Hashable, int]]:
        """How often each document has each of its tokens."""
        frequencies: list[dict[Hashable, int]] = [{} for _ in range(self.corpus_size)]
        for token, term in self._numbers.items():
            postings = self._postings(term)
            for row, times in zip(self._rows[postings].tolist(), self._counts[postings].tolist(), strict=True):
                frequencies[row][token] = times
        return frequencies

    def _postings(self, term: int) -> slice:
        return slice(self._starts[term], self._starts[term + 1])

    def _invert(self, terms: NDArray[np.int64]) -> None:
        pairs = terms << 32 | np.repeat(np.arange(self.corpus_size), self.doc_len)
        pairs, counts = np.unique(pairs, return_counts=True)
        self._rows, self._counts = pairs & 0xFFFFFFFF, counts.astype(np.int32)
        self._starts = pairs.searchsorted(np.arange(len(self._numbers) + 1) << 32)

    def _set_idf(self) -> None:
        """numpy's logarithm and its pairwise sum would each differ from rank_bm25's in the last bit."""
        frequencies = np.diff(self._starts).tolist()
        logs = {n: math.log(self.corpus_size - n + 0.5) - math.log(n + 0.5) for n in set(frequencies)}
        idf = np.fromiter(map(logs.__getitem__, frequencies), np.float64)
        self.average_idf = float(idf.cumsum()[-1]) / len(idf) if len(idf) else 0.0
        idf[idf < 0] = self.epsilon * self.average_idf
        self.idf: dict[Hashable, float] = dict(zip(self._numbers, idf.tolist(), strict=True))

    def _weigh(self) -> _Weights:
        k1, b, average = constants = self.k1, self.b, self.avgdl
        norms = k1 * (1 - b + b * np.array(self.doc_len) / (average or 1))
        weights = _Weights(constants, self._counts * (k1 + 1) / (self._counts + norms[self._rows]), {})
        for term in np.flatnonzero(np.diff(self._starts) > COMMON_SHARE * self.corpus_size).tolist():
            row = weights.of_common_terms[term] = np.zeros(self.corpus_size)
            row[self._rows[self._postings(term)]] = weights.of_postings[self._postings(term)]
        return weights
