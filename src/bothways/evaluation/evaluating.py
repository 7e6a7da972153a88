"""Put judged queries to an index in each mode and fusion."""

import time
from collections.abc import Mapping
from typing import Any

import numpy as np

from bothways import arguments
from bothways.errors import InputError
from bothways.evaluation.collections import read_collection
from bothways.evaluation.files import File
from bothways.evaluation.judgements import GivenJudgements
from bothways.evaluation.metrics import DEEPEST, LARGEST_SEED, NDCG, TOP, interval, score
from bothways.evaluation.plots import Curve
from bothways.evaluation.results import Evaluation, Row
from bothways.evaluation.trials import Progress, Steps, Trial, encode, trials_of
from bothways.index import Index
from bothways.ranking.rrf import RRF
from bothways.search.options import Options

Setup = dict[str, Any]

FUSIONS = {"hybrid": "adaptive", "zscore": "zscore", "minmax": "minmax", "rrf": "rrf"}
SHARED_OPTIONS = ("where", "depth", "exact", "fuzzy", "boost", "diversity", "min_relevance")
SEMANTIC_SHARES = (0, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 1)
RRF_KS = (1, 2, 5, 10, 20, 60, 100, 200, 500)
TIMED_QUERIES, QUERIES_AT_ONCE = 100, 256


def evaluate(
    target: Index | File,
    queries: File | Mapping[Any, str] | None = None,
    judgements: GivenJudgements | None = None,
    *,
    split: str | None = None,
    vectors: Any = None,
    rerank: Any = False,
    sweeps: bool = False,
    seed: int = 0,
    progress: Progress | None = None,
    **options: Any,
) -> Evaluation:
    """Compare the modes and fusions on an index, or on a BEIR folder, which is put in a temporary index.

    `rerank` adds a row. `sweeps` adds the curves of the report. `options` are those of `Index.search` that
    every row shares and, for a folder, the settings of its index. `progress` is told (done, total).
    """
    seed = arguments.whole_number("seed", seed, 0, LARGEST_SEED)
    shared = {name: options.pop(name) for name in SHARED_OPTIONS if name in options}
    Options.of(TOP, {**shared, "rerank": rerank})
    if not isinstance(target, Index):
        collection = read_collection(target, split, queries=queries, judgements=judgements)
        with Index(**options) as index:
            index.add(collection.documents())
            trials = trials_of(index, collection.queries, collection.judgements, vectors)
            return _compare(index, trials, shared, rerank, sweeps, seed, progress)
    if queries is None or judgements is None or split is not None:
        raise InputError("An index takes queries and judgements, and no split: evaluate(index, queries, judgements)")
    if options:
        raise InputError(f"Unknown option {min(options)!r}. There are: {', '.join(SHARED_OPTIONS)}")
    return _compare(target, trials_of(target, queries, judgements, vectors), shared, rerank, sweeps, seed, progress)


def _compare(
    index: Index, trials: list[Trial], shared: Setup, rerank: Any, sweeps: bool, seed: int, progress: Progress | None
) -> Evaluation:
    facts = index.info()
    setups = _setups(bool(facts["width"]), rerank)
    swept = _sweeps() if sweeps and facts["width"] else {}
    steps = Steps(len(trials) * (1 + len(setups) + sum(map(len, swept.values()))), progress)
    index.warm(rerank)
    encode(index, trials, steps)
    runner = _Runner(index, trials, shared, steps)
    runs = {name: runner.timed(setup) for name, setup in setups.items()}
    scores = {name: score(rankings, runner.judgements) for name, (rankings, _) in runs.items()}
    baseline = "hybrid" if "hybrid" in setups else "keyword"
    rows = {}
    for name, (rankings, seconds) in runs.items():
        ndcg = scores[name][NDCG]
        difference = ndcg - scores[baseline][NDCG]
        median, slow = (1000 * np.percentile(seconds, [50, 95])).tolist()
        rows[name] = Row(
            rankings,
            scores[name],
            interval(ndcg, seed),
            float(difference.mean()),
            interval(difference, seed),
            median,
            slow,
        )
    curves: dict[str, dict[str, Curve]] = {}
    for (axis, name), points in swept.items():
        curves.setdefault(axis, {})[name] = [(x, runner.mean_ndcg(setup)) for x, setup in points.items()]
    texts = {trial.id: trial.text for trial in trials}
    return Evaluation(facts, texts, runner.judgements, baseline, rows, curves)


def _setups(has_vectors: bool, rerank: Any) -> dict[str, Setup]:
    setups: dict[str, Setup] = {"keyword": {"mode": "keyword"}}
    if has_vectors:
        setups |= {"semantic": {"mode": "semantic"}} | {name: {"fusion": fusion} for name, fusion in FUSIONS.items()}
    return setups | ({"rerank": {"rerank": rerank}} if rerank else {})


def _sweeps() -> dict[tuple[str, str], dict[float, Setup]]:
    """By axis and row, the setup at each point."""
    by_weight: dict[tuple[str, str], dict[float, Setup]] = {
        ("weight", name): {share: {"fusion": fusion, "weights": (1 - share, share)} for share in SEMANTIC_SHARES}
        for name, fusion in FUSIONS.items()
    }
    return by_weight | {("rrf_k", "rrf"): {k: {"fusion": RRF(k)} for k in RRF_KS}}


class _Runner:
    def __init__(self, index: Index, trials: list[Trial], shared: Setup, steps: Steps) -> None:
        self._index, self._trials, self._shared, self._steps = index, trials, shared, steps
        self.judgements = {trial.id: trial.grades for trial in trials}

    def timed(self, setup: Setup) -> tuple[dict[str, list[str]], list[float]]:
        """The rankings, and the seconds that some searches for ten hits take, one at a time, with their encoding."""
        if "rerank" not in setup:
            sample = self._trials[:: -(-len(self._trials) // TIMED_QUERIES)]
            return self._rankings(setup, DEEPEST), [self._search(trial, setup, TOP)[1] for trial in sample]
        rankings, seconds = {}, []
        for trial in self._trials:  # reranking is too slow to do twice, and dwarfs the fetch of more hits
            rankings[trial.id], taken = self._search(trial, setup, DEEPEST)
            seconds.append(taken)
            self._steps.advance()
        return rankings, seconds

    def mean_ndcg(self, setup: Setup) -> float:
        return float(score(self._rankings(setup, TOP), self.judgements)[NDCG].mean())

    def _search(self, trial: Trial, setup: Setup, k: int) -> tuple[list[str], float]:
        started = time.perf_counter() - (0 if setup.get("mode") == "keyword" else trial.encoding_seconds)
        hits = self._index.search(trial.text, k, vector=trial.vector, **setup, **self._shared)
        return [hit.id for hit in hits], time.perf_counter() - started

    def _rankings(self, setup: Setup, k: int) -> dict[str, list[str]]:
        rankings = {}
        for start in range(0, len(self._trials), QUERIES_AT_ONCE):
            some = self._trials[start : start + QUERIES_AT_ONCE]
            texts, vectors = [trial.text for trial in some], [trial.vector for trial in some]
            for trial, hits in zip(
                some, self._index.search_many(texts, k, vectors=vectors, **setup, **self._shared), strict=True
            ):
                rankings[trial.id] = [hit.id for hit in hits]
            self._steps.advance(len(some))
        return rankings
