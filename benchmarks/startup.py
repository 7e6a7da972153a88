"""Whole processes: `bothways search` against a script with sentence-transformers and LanceDB."""

import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

from benchmarks import data
from benchmarks.engines import LanceDB
from benchmarks.harness import Table, Target, latencies
from bothways import Index

SCRIPT = """
import sys, lancedb, sentence_transformers
query, folder = sys.argv[1:]
vector = sentence_transformers.SentenceTransformer("all-MiniLM-L6-v2", local_files_only=True).encode(query)
table = lancedb.connect(folder).open_table("passages")
print(table.search(query_type="hybrid").vector(vector).text(query).select(["text"]).limit(10).to_list())
"""


def run(quick):
    size = 1000 if quick else 20_000
    texts, vectors = data.passages(size), data.vectors(size)
    with tempfile.TemporaryDirectory() as scratch:
        ours, theirs = Path(scratch) / "ours", Path(scratch) / "theirs"
        Index(ours).add(({"id": row, "text": text} for row, text in enumerate(texts)), vectors=vectors)
        LanceDB(theirs).build(texts, vectors)

        def python(*arguments):
            subprocess.run([sys.executable, *arguments], check=True, capture_output=True)

        commands = {
            "`bothways search`": lambda query: python("-m", "bothways", "search", query, ours),
            "sentence-transformers and LanceDB": lambda query: python("-c", SCRIPT, query, theirs),
            "`bothways --help`": lambda _: python("-m", "bothways", "--help"),
            "`import bothways`": lambda _: python("-c", "import bothways"),
        }
        rows = [
            (name, np.median(times)) for name, times in latencies(commands, data.queries(2 if quick else 4), 1).items()
        ]
    target = Target("The script over ours", rows[1][1] / rows[0][1], 4)
    return [
        Table(
            "A whole process",
            f"A built index of {size:,} passages, with every cache warm.",
            ("Command", "Seconds"),
            rows,
            [target],
        )
    ]
