"""What every benchmark shares: timing side by side, and tables with their targets."""

import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from importlib import import_module
from typing import Any

import numpy as np

TURN = 25  # inputs that one contender runs before the next has its turn


@dataclass
class Target:
    """A ratio that has to be at least, or at most, `bound`."""

    name: str
    measured: float
    bound: float
    at_most: bool = False

    @property
    def is_met(self) -> bool:
        return self.measured <= self.bound if self.at_most else self.measured >= self.bound


@dataclass
class Table:
    title: str
    method: str
    columns: Sequence[str]
    rows: list[Sequence[Any]] = field(default_factory=list)
    targets: list[Target] = field(default_factory=list)

    def markdown(self) -> str:
        parts = [f"### {self.title}", self.method, _grid(self.columns, self.rows)]
        if self.targets:
            rows = [
                (
                    t.name,
                    f"{'at most' if t.at_most else 'at least'} {t.bound:g}",
                    t.measured,
                    "met" if t.is_met else "**missed**",
                )
                for t in self.targets
            ]
            parts.append(_grid(("Target", "Wanted", "Measured", ""), rows))
        return "\n\n".join(parts)


def markdown_of(benchmark: str, quick: bool) -> str:
    return "\n\n".join(table.markdown() for table in import_module(f"benchmarks.{benchmark}").run(quick))


def _grid(columns: Sequence[str], rows: Sequence[Sequence[Any]]) -> str:
    lines = [columns, ["---"] + ["---:"] * (len(columns) - 1), *[[_cell(value) for value in row] for row in rows]]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def _cell(value: Any) -> str:
    if isinstance(value, float | np.floating):
        return f"{value:,.0f}" if abs(value) >= 100 else f"{value:#.3g}"
    return f"{value:,}" if isinstance(value, int) else "" if value is None else str(value)


def seconds(work: Callable[[], Any]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def latencies(
    contenders: Mapping[str, Callable[[Any], Any]], inputs: Sequence[Any], warm_up: int = 5, settle: float = 0
) -> dict[str, Any]:
    """Each contender's seconds for each input after the first `warm_up`, which are not timed.

    They take turns, so a slow spell of the machine falls on all alike. No timed input has been seen before.
    `settle` is a pause before each turn, for contenders whose idle threads spin for a while.
    """
    times: dict[str, list[float]] = {name: [] for name in contenders}
    for start in range(0, len(inputs), TURN):
        for name, contender in contenders.items():
            time.sleep(settle)
            for item in inputs[start : start + TURN]:
                begun = time.perf_counter()
                contender(item)
                times[name].append(time.perf_counter() - begun)
    return {name: np.array(values[warm_up:]) for name, values in times.items()}
