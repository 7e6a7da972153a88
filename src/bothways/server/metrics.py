"""Counts and times of requests. Labels come from the table of endpoints, never from a request, so they are few."""

import time
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sized
from itertools import accumulate
from typing import Annotated

from msgspec import Meta, Struct

BOUNDS = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10)
_LABELS = (*map(str, BOUNDS), "+Inf")


class Requests(Struct):
    path: str
    status: int
    count: int
    seconds: float
    within: Annotated[dict[str, int], Meta(description="How many took at most so many seconds.")]


class Report(Struct):
    uptime_seconds: float
    in_progress: Annotated[dict[str, int], Meta(description="Requests running or waiting, in each lane.")]
    requests: list[Requests]


class Metrics:
    def __init__(self, lanes: Mapping[str, Sized]) -> None:
        self._lanes, self._started = lanes, time.monotonic()
        self._counts: defaultdict[tuple[str, int], list[int]] = defaultdict(lambda: [0] * len(_LABELS))
        self._seconds: defaultdict[tuple[str, int], float] = defaultdict(float)

    def record(self, path: str, status: int, seconds: float) -> None:
        self._counts[path, status][bisect_left(BOUNDS, seconds)] += 1
        self._seconds[path, status] += seconds

    def report(self) -> Report:
        requests = [
            Requests(*key, sum(counts), self._seconds[key], dict(zip(_LABELS, accumulate(counts), strict=True)))
            for key, counts in sorted(self._counts.items())
        ]
        return Report(time.monotonic() - self._started, {name: len(n) for name, n in self._lanes.items()}, requests)

    def prometheus_lines(self) -> Iterator[str]:
        report = self.report()
        yield "# TYPE bothways_requests_in_progress gauge\n"
        for lane, count in report.in_progress.items():
            yield f'bothways_requests_in_progress{{lane="{lane}"}} {count}\n'
        yield "# TYPE bothways_request_seconds histogram\n"
        for row in report.requests:
            labels = f'path="{row.path}",status="{row.status}"'
            for bound, count in row.within.items():
                yield f'bothways_request_seconds_bucket{{{labels},le="{bound}"}} {count}\n'
            yield f"bothways_request_seconds_sum{{{labels}}} {row.seconds}\n"
            yield f"bothways_request_seconds_count{{{labels}}} {row.count}\n"
