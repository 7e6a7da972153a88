"""An exact code and a fuzzy intent, which only hybrid search gets right.

Keyword search finds the code, but not what is asked about it. Semantic search finds the intent, but takes
E-4021 for E-4012. The answer, that the warranty covers it, needs both.
"""

from example_index import example_index

with example_index() as index:
    comparison = index.compare("is fixing E-4012 expensive")

print(comparison)
