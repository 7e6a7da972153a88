"""The textbook pipeline: fuse each arm's top ten by RRF, then let a cross-encoder order them."""

from example_index import example_index

from bothways import Rerank

QUERY = "how do plants make their food"

with example_index() as index:
    fused = index.search(QUERY, k=3, fusion="rrf", depth=10)
    reranked = index.search(QUERY, k=3, fusion="rrf", depth=10, rerank=Rerank(blend=False))

print("fused")
for hit in fused:
    print(f"  {hit.score:8.4f}  {hit.title}")
print("reranked")
for hit in reranked:
    print(f"  {hit.rerank_score:8.4f}  {hit.title}")
