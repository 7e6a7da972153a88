"""A rare name is what keyword search does best: it gives the one text that has it, and no lookalikes."""

from example_index import example_index

with example_index() as index:
    comparison = index.compare("Lucene")

print(comparison)
