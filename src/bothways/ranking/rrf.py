"""Reciprocal rank fusion: an item scores the sum of `weight / (k + rank)` over the lists that have it."""

import math
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, TypeVar

from bothways import arguments
from bothways.errors import InputError

if TYPE_CHECKING:
    from bothways.ranking.candidates import Candidates, Floats

Item = TypeVar("Item")


@dataclass(frozen=True)
class RRF:
    """The fusion for `search`. A smaller `k` gives the top ranks more say."""

    k: float = 60

    def __post_init__(self) -> None:
        arguments.number("RRF's k", self.k, 0)

    def vote(self, rank: Any, weight: float) -> Any:
        return weight / (self.k + rank)

    def __call__(self, candidates: "Candidates", weights: tuple[float, float]) -> "Floats":
        arms = zip((candidates.keyword, candidates.semantic), weights, strict=True)
        return sum((arm.ranks > 0) * self.vote(arm.ranks.clip(1), weight) for arm, weight in arms if arm)  # type: ignore[return-value]


def rrf(
    rankings: Iterable[Iterable[Item]],
    k: float = 60,
    weights: Sequence[float] | None = None,
    key: Callable[[Item], Hashable] | None = None,
) -> list[tuple[Item, float]]:
    """Fuse ranked lists into (item, score) pairs, best first, with ties in order of first sight.

    `key` gives an item's identity. An item counts once per list, at its first rank there.
    """
    if not isinstance(rankings, Iterable) or not isinstance(weights, Iterable | None):
        raise InputError("rrf takes a list of ranked lists, and a list of weights")
    fusion, lists = RRF(k), list(rankings)
    shares = (
        [1.0] * len(lists) if weights is None else [arguments.number("Each weight", weight, 0) for weight in weights]
    )
    if len(shares) != len(lists):
        raise InputError(f"rrf got {len(lists)} rankings and {len(shares)} weights")
    items: dict[Hashable, Item] = {}
    votes: dict[Hashable, list[float]] = {}
    for ranking, weight in zip(lists, shares, strict=True):
        if isinstance(ranking, str) or not isinstance(ranking, Iterable):
            raise InputError(f"rrf takes a list of ranked lists, but one of them is {ranking!r:.80}")
        seen = set()
        for rank, item in enumerate(ranking, 1):
            identity = key(item) if key else item
            if not isinstance(identity, Hashable):
                raise InputError(
                    f"A {type(identity).__name__} cannot identify an item: pass key=, such as lambda d: d.id"
                )
            if identity not in seen:
                seen.add(identity)
                items.setdefault(identity, item)
                votes.setdefault(identity, []).append(fusion.vote(rank, weight))
    # An exact sum, so that the same votes in another order are a tie.
    return sorted(((items[identity], math.fsum(cast)) for identity, cast in votes.items()), key=lambda pair: -pair[1])
