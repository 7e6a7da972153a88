"""Gather the evidence on a query's candidates."""

from functools import cache
from importlib import import_module
from types import ModuleType

from bothways.ranking.candidates import Candidates
from bothways.ranking.codes import code_evidence
from bothways.ranking.evidence import Evidence, Feature
from bothways.ranking.zscore import PRIOR_PASSAGES, keyword_spread, semantic_deviation

# On the scale from unrelated to equal: how alike a corpus's passages usually are, and a query to one of them.
USUAL_LIKENESS, USUAL_COSINE = 0.2, 0.1


@cache
def _kernels() -> ModuleType:
    """Imported on first use, as it loads numba."""
    return import_module("bothways.ranking.features")


def observe(candidates: Candidates, baseline: float | None) -> Evidence:
    """`baseline` is None for a caller's own vectors, and is then estimated from the corpus."""
    kernels = _kernels()
    keyword, semantic = candidates.keyword, candidates.semantic
    trust = semantic.passages / (semantic.passages + PRIOR_PASSAGES) if semantic else 0.0
    if baseline is None:
        baseline = trust * max(semantic.likeness - USUAL_LIKENESS, 0) / (1 - USUAL_LIKENESS) if semantic else 0.0
    features, gates = kernels.blank(len(candidates.keys), baseline)
    evidence = Evidence(features, gates, "hybrid" if keyword and semantic else "keyword" if keyword else "semantic")
    if keyword:
        scores, spread = keyword.scores, keyword_spread(keyword)
        kernels.add_keyword(features, gates, scores, keyword.peaks, keyword.masses, keyword.query.typed, spread)
        if keyword.query.codes:
            features[:, Feature.CODE], evidence.tiers = code_evidence(keyword)
    if semantic:
        mean = trust * semantic.mean + (1 - trust) * (baseline + USUAL_COSINE * (1 - baseline))
        likeness = trust * semantic.likeness + (1 - trust) * (baseline + USUAL_LIKENESS * (1 - baseline))
        spread = mean, semantic_deviation(semantic, baseline)
        kernels.add_semantic(features, gates, semantic.scores, semantic.typicality, likeness, spread)
        if trust < 0.99:  # in a small corpus, a passage is a large part of the mean vector itself
            features[:, Feature.TYPICALITY] *= trust * trust
    return evidence
