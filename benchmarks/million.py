"""A million passages: speed, disk and memory, with each engine in processes of its own.

The peers' builds take most of an hour on two cores. BOTHWAYS_BENCHMARK_PEERS, a list with commas, picks some.
"""

import json
import multiprocessing
import os
import re
import tempfile
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np

from benchmarks import data
from benchmarks.engines import ENGINES, STORES, Glued, Truth, megabytes, tune
from benchmarks.harness import Table, Target, latencies, seconds
from benchmarks.hybrid import COLUMNS, speed_targets
from bothways import Encoder

METHOD = (
    "As above. The corpus is the 100,000 real passages and nine perturbed copies of each: a copy ends in words of a "
    "random other passage, and its vector is mixed with that passage's and with noise. Resident memory is that of a "
    "new process after the timed queries, mapped files included. The build's peak includes its input, 1.9 GB."
)


def run(quick):
    real = 1000 if quick else data.ENCODED
    names = ["bothways", *os.environ.get("BOTHWAYS_BENCHMARK_PEERS", ",".join(list(ENGINES)[1:])).split(",")]
    rows = []
    with tempfile.TemporaryDirectory(dir=data.folder()) as scratch:
        _write_corpus(Path(scratch), real)
        for name in filter(None, names):
            build, peak, recall, width, figures = _alone(_build, name, Path(scratch))
            p50, p99, resident = figures or _alone(_reopen, name, Path(scratch), width)
            rows.append(
                (name, p50, p99, build, f"{recall:.3f}", width, megabytes(Path(scratch) / name), resident, peak)
            )
            print(rows[-1], flush=True)
    targets = [
        Target("The build's peak memory, GB", rows[0][8] / 1e3, 4, at_most=True),
        *(speed_targets(rows) if rows[1:] else ()),
    ]
    if stores := [row for row in rows if ENGINES[row[0]] in STORES]:
        for what, column in (("Disk", 6), ("Resident memory", 7)):
            targets.append(
                Target(
                    f"{what}, ours over the smallest engine's",
                    rows[0][column] / min(row[column] for row in stores),
                    0.5,
                    True,
                )
            )
    return [
        Table(
            f"Hybrid search, {10 * real:,} passages",
            METHOD,
            (*COLUMNS, "Resident, MB", "Build's peak, MB"),
            rows,
            targets,
        )
    ]


def _write_corpus(folder, real):
    texts, vectors, random = data.passages(real), data.vectors(real), np.random.default_rng(0)
    words, copies = [text.split() for text in texts], [vectors]
    for _ in range(9):
        others = random.permutation(real)
        mixed = vectors + 0.5 * vectors[others] + 0.015 * random.standard_normal(vectors.shape, np.float32)
        copies.append(mixed / np.linalg.norm(mixed, axis=1, keepdims=True))
        pairs = zip(words, others, strict=True)
        texts += [
            " ".join(own[: len(own) * 2 // 3] + words[other][len(words[other]) * 2 // 3 :]) for own, other in pairs
        ]
    queries = data.queries(1000)
    np.save(folder / "vectors.npy", np.concatenate(copies))
    np.save(folder / "queries.npy", Encoder().queries(queries))
    (folder / "texts.jsonl").write_text("\n".join(map(json.dumps, texts)))
    (folder / "queries.json").write_text(json.dumps(queries))


def _alone(function, *arguments):
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
        return process.submit(function, *arguments).result()


def _memory(field):
    return int(re.search(rf"{field}:\s+(\d+)", Path("/proc/self/status").read_text())[1]) * 1024 / 1e6


def _build(name, folder):
    with (folder / "texts.jsonl").open() as lines:
        texts, vectors = list(map(json.loads, lines)), np.load(folder / "vectors.npy")
    warm_up = ENGINES[name](folder / f"{name} warm-up")
    warm_up.build(texts[:1000], vectors[:1000])
    warm_up.hybrid("warm up", vectors[0])
    engine = ENGINES[name](folder / name)
    build = seconds(lambda: (engine.build(texts, vectors), engine.hybrid("first query", vectors[0])))
    peak, recall = _memory("VmHWM"), tune(engine, Truth(vectors, np.load(folder / "queries.npy")[:200]))
    return build, peak, recall, engine.width, (*_time(engine, folder)[:2], None) if isinstance(engine, Glued) else None


def _reopen(name, folder, width):
    engine = ENGINES[name](folder / name)
    engine.open()
    engine.width = width
    return _time(engine, folder)


def _time(engine, folder):
    pairs = list(zip(json.loads((folder / "queries.json").read_text()), np.load(folder / "queries.npy"), strict=True))
    times = latencies({"": lambda pair: engine.hybrid(*pair)}, pairs, warm_up=200)[""]
    return *(np.percentile(times, [50, 99]) * 1e3).tolist(), _memory("VmRSS")
