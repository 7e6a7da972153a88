"""Measure the ranking against relevance judgements, and fit it to them."""

from bothways.evaluation.collections import Collection, read_collection
from bothways.evaluation.evaluating import evaluate
from bothways.evaluation.judgements import read_judgements
from bothways.evaluation.metrics import score
from bothways.evaluation.queries import read_queries
from bothways.evaluation.results import Evaluation
from bothways.evaluation.tuning import Tuning, tune

__all__ = [
    "Collection",
    "Evaluation",
    "Tuning",
    "evaluate",
    "read_collection",
    "read_judgements",
    "read_queries",
    "score",
    "tune",
]
