"""The migraine text has none of this query's words. Keyword search misses it, and semantic search finds it."""

from example_index import example_index

with example_index() as index:
    comparison = index.compare("strong pain in the side of the head")

print(comparison)
