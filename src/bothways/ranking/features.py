"""The kernel that puts both arms' scores on scales that mean the same for every query, corpus and encoder."""

from typing import Any

import numpy as np

from bothways.kernels.compiling import kernel
from bothways.ranking.evidence import Feature, Gate

FEATURES, GATES = len(Feature), len(Gate)
RELATIVE_BM25, COVERAGE, RELATIVE_COSINE, LIFT, TYPICALITY, CODE, COSINE = map(int, Feature)
CONSTANT, TOP_LIFT, TOP_COSINE_Z, TOP_BM25_Z, IDF_MASS, LIKENESS, BREVITY, BASELINE = map(int, Gate)


@kernel
def blank(count: int, baseline: float) -> Any:
    features, gates = np.zeros((count, FEATURES)), np.zeros(GATES)
    gates[CONSTANT], gates[BASELINE] = 1, baseline
    return features, gates


@kernel
def add_keyword(features: Any, gates: Any, scores: Any, peaks: Any, masses: Any, typed: int, spread: Any) -> None:
    top, mass = 1e-9, 1e-9
    for term in range(typed):
        mass += masses[term]
    for candidate in range(len(scores)):
        top = max(top, scores[candidate])
    for candidate in range(len(scores)):
        covered = 0.0
        for term in range(len(masses)):
            covered += masses[term] * (peaks[candidate, term] > 0)
        features[candidate, RELATIVE_BM25], features[candidate, COVERAGE] = (
            scores[candidate] / top,
            min(covered / mass, 1),
        )
        gates[BREVITY] = max(gates[BREVITY], features[candidate, COVERAGE] / max(typed, 1))
    gates[TOP_BM25_Z], gates[IDF_MASS] = np.log1p(max(top - spread[0], 0) / spread[1]) / 2, np.log1p(mass) / 3


@kernel
def add_semantic(features: Any, gates: Any, cosines: Any, typicality: Any, likeness: float, spread: Any) -> None:
    (mean, deviation), baseline, top = spread, gates[BASELINE], -1.0
    scale, headroom = max(1 - baseline, 0.05), max(1 - mean, 0.02)
    for candidate in range(len(cosines)):
        top = max(top, cosines[candidate])
    for candidate in range(len(cosines)):
        features[candidate, RELATIVE_COSINE] = (cosines[candidate] - mean) / max(top - mean, deviation)
        features[candidate, LIFT] = (cosines[candidate] - mean) / headroom
        features[candidate, COSINE] = (cosines[candidate] - baseline) / scale
        features[candidate, TYPICALITY] = (typicality[candidate] - likeness) / scale
    gates[TOP_LIFT], gates[TOP_COSINE_Z] = (top - mean) / headroom, min((top - mean) / deviation, 15) / 5
    gates[LIKENESS] = (likeness - baseline) / scale
