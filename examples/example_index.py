"""The index that the other examples search."""

import json
from pathlib import Path

from bothways import Index


def example_index() -> Index:
    """A temporary index of corpus.jsonl."""
    index = Index()
    with Path(__file__).with_name("corpus.jsonl").open(encoding="utf-8") as lines:
        index.add(map(json.loads, lines))
    return index
