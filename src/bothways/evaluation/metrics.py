"""Score rankings with trec_eval's measures, and put intervals on their means."""

from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from bothways.errors import needs_extra

# It is in the base install wherever it has wheels.
with needs_extra("eval", "On this platform, evaluation"):
    import pytrec_eval

Scores = dict[str, NDArray[np.float64]]
Interval = tuple[float, float]

TOP, DEEPEST = 10, 100
NDCG, MRR = "ndcg@10", "mrr@10"
MEASURES = {NDCG: "ndcg_cut_10", "recall@10": "recall_10", "recall@100": "recall_100", MRR: "recip_rank"}
RESAMPLES, LARGEST_SEED = 2000, 2**63


def score(rankings: Mapping[str, Sequence[str]], judgements: Mapping[str, Mapping[str, int]]) -> Scores:
    """Each measure for each judged query, in the order of `judgements`. A query with no ranking scores 0."""
    # trec_eval sorts by score and then by id, so the scores that it gets are the ranks. Its ids are C strings.
    run = {
        ascii(query): {ascii(id): -float(rank) for rank, id in enumerate(dict.fromkeys(rankings[query]))}
        for query in judgements
        if len(rankings.get(query, ()))
    }
    qrels = {ascii(query): {ascii(id): grade for id, grade in grades.items()} for query, grades in judgements.items()}
    found = pytrec_eval.RelevanceEvaluator(qrels, MEASURES.values()).evaluate(run)
    scores = {
        name: np.array([found.get(query, {}).get(measure, 0.0) for query in qrels])
        for name, measure in MEASURES.items()
    }
    scores[MRR][scores[MRR] < 1 / TOP] = 0
    return scores


def interval(values: NDArray[np.float64], seed: int) -> Interval:
    """The 95% percentile bootstrap interval of the mean. For a paired difference, pass the differences."""
    random = np.random.default_rng(seed)
    means = [values[random.integers(len(values), size=len(values))].mean() for _ in range(RESAMPLES)]
    low, high = np.percentile(means, [2.5, 97.5]).tolist()
    return low, high
