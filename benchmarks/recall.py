"""The semantic arm's recall against exact search: two encoders, filters, near-duplicates."""

import numpy as np

from benchmarks import data, judged
from benchmarks.engines import Truth
from benchmarks.harness import Table, Target, latencies
from bothways import Encoder, Index


def _corpora(quick):
    real, count = data.vectors(5000 if quick else data.ENCODED), 30 if quick else 300
    queries, random = Encoder().queries(data.queries(count)), np.random.default_rng(0)
    yield "MiniLM", real, queries
    copies = np.repeat(real[::200], 200, axis=0)
    copies += 0.008 * random.standard_normal(copies.shape, np.float32)
    yield "MiniLM, 200 near-duplicates of each", copies / np.linalg.norm(copies, axis=1, keepdims=True), queries
    passages, questions = [], []
    for name in judged.MAIN[-3:-2] if quick else judged.MAIN:
        encoder = judged.encoder_for(judged.ENCODERS[1], name)
        passages.append(encoder(judged.passages(name, encoder)[1]))
        questions.append(encoder.queries(list(judged.queries(name).values())[:25]))
        encoder.save()
    yield "E5, the judged collections", np.concatenate(passages), np.concatenate(questions)


def run(quick):
    rows = []
    for name, vectors, queries in _corpora(quick):
        shares = np.random.default_rng(1).integers(100, size=len(vectors))
        index = Index(encoder=None)
        index.add(({"id": row, "text": "x", "share": int(share)} for row, share in enumerate(shares)), vectors=vectors)
        for percent in (100, 10):
            where, truth = (
                {"share": {"$lt": percent}} if percent < 100 else None,
                Truth(vectors, queries, shares < percent),
            )

            def dense(vector, index=index, where=where):
                return [int(hit.id) for hit in index.search("", mode="semantic", vector=vector, where=where)]

            time = np.median(latencies({"": dense}, queries)[""]) * 1e3
            rows.append(
                (name, len(vectors), f"{percent}%", f"{truth.recall(dense):.4f}", f"{truth.recall(dense, 0):.4f}", time)
            )
    method = "Against exact search in float32. "
    method += "With ties, a cosine within 0.001 of the tenth best counts: about int8's rounding."
    columns = ("Vectors", "Passages", "Filter passes", "Recall@10 with ties", "Strict", "p50, ms")
    return [
        Table(
            "Dense recall",
            method,
            columns,
            rows,
            [Target("The lowest recall with ties", min(float(row[3]) for row in rows), 0.99)],
        )
    ]
