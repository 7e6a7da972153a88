"""RRF's k. A small one rewards a top rank in either arm; a large one rewards a fair rank in both.

Watch the text that keyword search puts first sink as k grows.
"""

from example_index import example_index

from bothways import RRF

with example_index() as index:
    results = {k: index.search("water and light", k=6, fusion=RRF(k=k)) for k in (10, 60, 200)}

for k, hits in results.items():
    print(f"RRF(k={k})")
    for hit in hits:
        print(f"  {hit.score:.4f}  {hit.title} (keyword #{hit.keyword_rank}, semantic #{hit.semantic_rank})")
