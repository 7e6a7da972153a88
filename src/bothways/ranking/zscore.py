"""Z-score fusion: the weighted mean of each arm's `(score - corpus mean) / corpus deviation`.

In a small corpus a deviation means little, so it is shrunk towards a prior: cosines of 0.800 and 0.801 stay a tie.
"""

import numpy as np

from bothways.ranking.candidates import Candidates, Floats
from bothways.ranking.features import keyword_spread, semantic_deviation


def zscore(candidates: Candidates, weights: tuple[float, float], baseline: float = 0.0) -> Floats:
    scores = np.zeros(len(candidates.keys))
    if keyword := candidates.keyword:
        mean, deviation = keyword_spread(keyword.masses, keyword.frequencies, keyword.passages)
        scores += (keyword.scores - mean) * (weights[0] / sum(weights) / deviation)
    if semantic := candidates.semantic:
        deviation = semantic_deviation(semantic.deviation, semantic.passages, baseline)
        scores += (semantic.scores - semantic.mean) * (weights[1] / sum(weights) / deviation)
    return scores
