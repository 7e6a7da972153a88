"""Fit an index's adaptive fusion to its owner's judgements, and keep the result only if it holds up."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from bothways import arguments
from bothways.errors import InputError, ReadOnlyError
from bothways.evaluation.files import File
from bothways.evaluation.fitting import example, fit, ranking
from bothways.evaluation.judgements import GivenJudgements
from bothways.evaluation.metrics import LARGEST_SEED, NDCG, TOP, Interval, interval, score
from bothways.evaluation.results import shown_interval
from bothways.evaluation.trials import Progress, Steps, Trial, encode, trials_of
from bothways.index import Index
from bothways.ranking.coefficients import SHIPPED

FEWEST_QUERIES, MOST_FOLDS = 20, 20


@dataclass(frozen=True)
class Tuning:
    queries: int
    folds: int
    before: float  # nDCG@10 with the index's coefficients as they were
    after: float  # nDCG@10 with each query ranked by coefficients that were fitted without it
    interval: Interval  # of the gain
    wins: bool  # whether the whole interval is above 0
    stored: bool
    coefficients: dict[str, float]  # fitted to all the queries

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)

    def __str__(self) -> str:
        if not self.wins:
            verdict = "It does not win by more than noise, so the index is unchanged."
        else:
            verdict = "It wins, and is stored in the index." if self.stored else "It wins, but was not stored."
        return (
            f"nDCG@10 on {self.queries:,} held-out queries, in {self.folds} folds\n"
            f"  before  {self.before:.3f}\n"
            f"  tuned   {self.after:.3f}\n"
            f"  gain   {self.after - self.before:+.3f}, 95% interval {shown_interval(self.interval, '+')}\n{verdict}"
        )


def tune(
    index: Index,
    queries: File | Mapping[Any, str],
    judgements: GivenJudgements,
    *,
    vectors: Any = None,
    folds: int = 5,
    store: bool = True,
    seed: int = 0,
    progress: Progress | None = None,
) -> Tuning:
    """Cross-validate a fit against the present ranking. `index.set_tuning(None)` undoes what is stored."""

    folds = arguments.whole_number("folds", folds, 2, MOST_FOLDS)
    seed = arguments.whole_number("seed", seed, 0, LARGEST_SEED)
    _check_tunable(index, store)
    trials = trials_of(index, queries, judgements, vectors)
    fold_of = _folds(trials, folds, seed)
    steps = Steps(len(trials) * (3 + folds), progress)
    encode(index, trials, steps)
    examples = {}
    for trial in trials:
        if found := example(index, trial.text, trial.grades, trial.vector):
            examples[trial.id] = found
        steps.advance()
    present = index.tuning or {}
    held_out: dict[str, list[str]] = {}
    for fold in range(folds):
        fitted = fit([found for id, found in examples.items() if fold_of[id] != fold], SHIPPED)
        held_out |= {id: ranking(found, fitted)[:TOP] for id, found in examples.items() if fold_of[id] == fold}
        steps.advance(len(trials))
    coefficients = fit(list(examples.values()), SHIPPED)
    steps.advance(len(trials))

    grades = {trial.id: trial.grades for trial in trials}
    before = score({id: ranking(found, present)[:TOP] for id, found in examples.items()}, grades)[NDCG]
    after = score(held_out, grades)[NDCG]
    gain = interval(after - before, seed)
    if stored := store and gain[0] > 0:
        index.set_tuning(coefficients)
    return Tuning(
        len(trials), folds, float(before.mean()), float(after.mean()), gain, gain[0] > 0, stored, coefficients
    )


def _check_tunable(index: Index, store: bool) -> None:
    if not isinstance(index, Index):
        raise InputError(f"tune takes an open Index, not {index!r:.80}")
    if store and index.read_only:
        raise ReadOnlyError(f"The index at {index.location} was opened with read_only=True. Pass store=False")
    if not index.info()["width"]:
        raise InputError("Tuning balances the keyword and semantic arms, and this index has no vectors")


def _folds(trials: list[Trial], folds: int, seed: int) -> dict[str, int]:
    """Each query's fold. Repeats of a text share one, or a query would be scored by a fit that had seen it."""
    texts = {trial.id: " ".join(trial.text.casefold().split()) for trial in trials}
    useful = {texts[trial.id] for trial in trials if any(trial.grades.values())} - {""}
    if len(useful) < FEWEST_QUERIES:
        raise InputError(
            f"Tuning needs at least {FEWEST_QUERIES} different queries with a relevant document, to tell a gain from "
            f"noise. There are {len(useful)}"
        )
    distinct = list(dict.fromkeys(texts.values()))
    places = dict(zip(distinct, np.random.default_rng(seed).permutation(len(distinct)).tolist(), strict=True))
    return {id: places[text] % folds for id, text in texts.items()}
