"""Z-score fusion: the weighted mean of each arm's `(score - corpus mean) / corpus deviation`.

In a small corpus a deviation means little, so it is shrunk towards a prior: cosines of 0.800 and 0.801 stay a tie.
"""

import math

import numpy as np

from bothways.ranking.candidates import Candidates, Floats, KeywordArm, SemanticArm

PRIOR_PASSAGES = 10
PRIOR_COSINE_DEVIATION = 0.08  # on a scale where unrelated texts have 0 and equal ones 1
PRIOR_TERM_SHARE = 0.1  # of the passages that have a term


def zscore(candidates: Candidates, weights: tuple[float, float], baseline: float = 0.0) -> Floats:
    scores = np.zeros(len(candidates.keys))
    if keyword := candidates.keyword:
        mean, deviation = keyword_spread(keyword)
        scores += (keyword.scores - mean) * (weights[0] / sum(weights) / deviation)
    if semantic := candidates.semantic:
        scores += (semantic.scores - semantic.mean) * (
            weights[1] / sum(weights) / semantic_deviation(semantic, baseline)
        )
    return scores


def keyword_spread(arm: KeywordArm) -> tuple[float, float]:
    """BM25's mean and deviation, were the terms independent and each worth its IDF. Any back end can tell that."""
    mean = variance = 0.0
    for mass, frequency in zip(arm.masses.tolist(), arm.frequencies.tolist(), strict=True):
        if frequency:
            share = (frequency + PRIOR_TERM_SHARE * PRIOR_PASSAGES) / (arm.passages + PRIOR_PASSAGES)
            mean, variance = mean + mass * frequency / arm.passages, variance + mass * mass * share * (1 - share)
    return mean, math.sqrt(variance) or 1.0


def semantic_deviation(arm: SemanticArm, baseline: float) -> float:
    prior = PRIOR_COSINE_DEVIATION * max(1 - baseline, 0.05)
    return math.sqrt((arm.passages * arm.deviation**2 + PRIOR_PASSAGES * prior**2) / (arm.passages + PRIOR_PASSAGES))
