"""From a query to a page of hits."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from bothways import limits
from bothways.backends import StaleViewError
from bothways.backends.protocol import Request, View
from bothways.documents import with_header
from bothways.errors import InputError
from bothways.hit import Hit
from bothways.models.embedder import Embedder
from bothways.models.encoder import Encoder
from bothways.models.readability import cannot_read
from bothways.ranking.blending import evenly
from bothways.ranking.boosting import boosted
from bothways.ranking.candidates import Candidates, Floats
from bothways.ranking.codes import in_tiers
from bothways.ranking.diversity import diversified
from bothways.ranking.fitted import Fitted
from bothways.ranking.minmax import minmax
from bothways.ranking.observing import observe
from bothways.ranking.reranking import above_the_rest
from bothways.ranking.rrf import RRF
from bothways.ranking.zscore import zscore
from bothways.search.context import add_context
from bothways.search.options import Options, checked_query
from bothways.search.pool import Pool
from bothways.search.query import Query
from bothways.semantic.codes import unit_vector
from bothways.settings import Settings
from bothways.text.analysis import AnyAnalyzer
from bothways.text.highlights import highlights
from bothways.text.query import QueryParser

STALE_RETRIES = 20  # without snapshots, a hit can change between its ranking and its fetching


class Searcher:
    def __init__(self, settings: Settings, analyzer: AnyAnalyzer, embedder: Embedder | None, device: str) -> None:
        self._settings, self.device, self.embedder = settings, device, embedder
        self.parse = QueryParser(analyzer, settings.synonyms)
        self.baseline = embedder.baseline if embedder else None
        self._fitted = Fitted()

    def fitted(self, view: View) -> Fitted:
        """With the index's own coefficients, if it has been tuned."""
        if (fitted := self._fitted).tuning != view.settings.tuning:
            fitted = self._fitted = Fitted(view.settings.tuning)
        return fitted

    def arms(self, view: View, options: Options) -> tuple[bool, bool]:
        """Whether the keyword arm runs, and whether the semantic one does."""
        if options.mode == "keyword":
            return True, False
        keyword = options.mode == "hybrid" and options.weights[0] > 0
        if view.width == 0 and not keyword:
            raise InputError("Semantic search needs vectors, and this index has none: it was created with encoder=None")
        return keyword, bool(view.width) and (options.mode == "semantic" or options.weights[1] > 0)

    def query(self, view: View, text: str, options: Options) -> Query:
        text = checked_query(text)
        if not text.strip() and (options.mode != "semantic" or options.vector is None):
            return Query(text, None, None)
        (keyword, semantic), vector = self.arms(view, options), None
        if semantic and options.vector is not None:
            vector = unit_vector(options.vector, view.width or 0)
        elif semantic:
            if self.embedder is None:
                if not view.count(None):
                    return Query(text, None, None)
                raise InputError(
                    'This index has vectors and no encoder, so pass the query\'s as vector=, or mode="keyword"'
                )
            vector = self.embedder.queries([text])[0]
            vector = vector if self.embedder.is_ours or vector.any() else None
        words = self.parse(text, options.fuzzy) if keyword else None
        if not (words and semantic and self.embedder and isinstance(encoder := self.embedder.encoder, Encoder)):
            return Query(text, words, vector)
        # A real word is no typing error, and the other arm understands it.
        words.correctable = [word for word in words.correctable if word.has_digit or not encoder.knows(word.joined)]
        return Query(text, words, vector, is_unreadable=not text.isascii() and cannot_read(encoder, text))

    def page(self, view: View, query: Query, options: Options) -> list[Hit]:
        for _ in range(STALE_RETRIES):
            try:
                return self._page(view, query, options)
            except StaleViewError:
                continue
        return self._page(view, query, options)

    def _page(self, view: View, query: Query, options: Options) -> list[Hit]:
        hits: list[Hit] = []
        skip = options.offset
        for pool in self.pools(view, query, options) if options.k else ():
            if skip < len(pool.order):
                hits += pool.hits(skip, skip + options.k - len(hits))
            if len(hits) == options.k:
                break
            skip = max(skip - len(pool.order), 0)
        if query.keyword is None and hits:
            words = self.parse(query.text)
            for hit in hits:
                hit._highlighter = partial(highlights, words.analyzer, words.weights)
        if options.context and hits:
            add_context(view, hits, options.context)
        return hits

    def pools(self, view: View, query: Query, options: Options) -> Iterator[Pool]:
        """Each comes from twice the depth of the last, less what was listed, so no order depends on k or offset."""
        depth, listed, wanted = options.depth, None, options.offset + options.k
        if query.vector is None and self._is_plain_bm25(view, options):
            depth = wanted  # an exact order is the same at any depth
        while query.keyword is not None or query.vector is not None:
            candidates = view.candidates(self.request(query, options, depth))
            if not len(candidates.keys):
                return
            pool = self.fused(view, query, candidates, options)
            if listed is not None:
                pool.keep(~np.isin(candidates.keys[pool.order], listed))
            if options.min_relevance and len(pool.order):
                pool.keep(pool.relevance[pool.order] >= options.min_relevance)
                if not len(pool.order):
                    return
            shown = pool.order
            if len(shown) and (options.rerank or options.boost or options.diversity):
                self._refine(view, pool, query, options, listed is None, wanted)
            yield pool
            if candidates.complete:
                return
            listed = candidates.keys[shown] if listed is None else np.concatenate([listed, candidates.keys[shown]])
            depth, wanted = 2 * depth, wanted - len(shown)

    def _is_plain_bm25(self, view: View, options: Options) -> bool:
        refined = options.rerank or options.boost or options.diversity or options.min_relevance
        return not refined and (options.mode == "keyword" or not view.width or options.fusion == "adaptive")

    def request(self, query: Query, options: Options, depth: int) -> Request:
        if query.keyword and len(query.keyword.weights) * depth > limits.TERMS_TIMES_DEPTH:
            problem = f"A query of {len(query.keyword.weights):,} terms cannot be searched {depth:,} deep"
            raise InputError(f"{problem}. Shorten it, or lower k, offset or depth")
        by_passage, exact = bool(options.passages), bool(options.exact)
        return Request(
            query.keyword, query.vector, options.filter, depth, by_passage, exact, self._settings.k1, self._settings.b
        )

    def fused(self, view: View, query: Query, candidates: Candidates, options: Options) -> Pool:
        fitted, fusion = self.fitted(view), options.fusion
        evidence = observe(candidates, self.baseline, query.is_unreadable)
        arm = candidates.keyword or candidates.semantic
        if fusion == "adaptive" and candidates.keyword and candidates.semantic:
            scores = fitted.adaptive(evidence, options.weights)
        elif arm and (fusion == "adaptive" or options.mode != "hybrid" or not view.width):
            scores = arm.scores
        elif fusion == "zscore":
            scores = zscore(candidates, options.weights, self.baseline or 0.0)
        else:
            scores = (minmax if fusion == "minmax" else RRF() if fusion == "rrf" else fusion)(
                candidates, options.weights
            )
        return Pool(view, candidates, evidence, scores, fitted.relevance(evidence))

    def _refine(self, view: View, pool: Pool, query: Query, options: Options, is_first: bool, wanted: int) -> None:
        if options.rerank and is_first:
            pool.rescore(self._reranked(view, pool, query, options))
        if options.boost:
            pool.rescore(boosted(pool.scores, [options.boost(hit) for hit in pool.hits(0, len(pool.order))]))
        if options.diversity:
            if not view.width:
                raise InputError("diversity compares vectors, and this index has none")
            vectors = view.vectors(pool.handles(pool.order))
            picks, pool.scores = diversified(pool.scores, vectors, options.diversity, wanted, self.baseline or 0.0)
            pool.order = pool.order[picks]

    def _reranked(self, view: View, pool: Pool, query: Query, options: Options) -> Floats:
        best = pool.hits(0, options.rerank.depth)
        texts = [with_header(hit.title, hit.text) for hit in best]
        scores = options.rerank.scores(query.text, texts, self.device)
        pool.rerank_scores = dict(zip(pool.order.tolist(), scores.tolist(), strict=False))
        if options.rerank.blend:
            evidence, fused = pool.evidence, pool.scores[: len(best)]
            is_adaptive = options.fusion == "adaptive" and evidence.arms == "hybrid"
            if options.rerank.has_default_model:
                scores = self.fitted(view).blend(texts, fused, scores, is_adaptive)
            else:
                scores = evenly(fused, scores)
            scores = in_tiers(scores, None if evidence.tiers is None else evidence.tiers[pool.order[: len(best)]])
        return above_the_rest(scores, pool.scores[len(best) :])
