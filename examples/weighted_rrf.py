"""Weights, given as (keyword, semantic), decide which arm wins when the two disagree."""

from example_index import example_index

with example_index() as index:
    results = {
        weights: index.search("why does coffee keep me awake", k=3, fusion="rrf", weights=weights, depth=10)
        for weights in [(0.8, 0.2), (0.2, 0.8)]
    }

for weights, hits in results.items():
    print(f"weights={weights}")
    for hit in hits:
        print(f"  {hit.score:.4f}  {hit.title} (keyword #{hit.keyword_rank}, semantic #{hit.semantic_rank})")
