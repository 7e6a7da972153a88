"""The stand-ins against their originals, and what each adapter adds to a text query."""

import gc
import os
from collections.abc import Callable
from typing import Any

import numpy as np

import bothways
from benchmarks import data
from benchmarks.harness import Table, Target, latencies, seconds

K = 10


def run(quick: bool) -> list[Table]:
    os.environ["HAYSTACK_TELEMETRY_ENABLED"], os.environ["LANGSMITH_TRACING"] = "False", "false"
    passages = data.passages(2_000 if quick else data.ENCODED)
    return [_stand_ins(passages, 8 if quick else 45), _overhead(passages, 30 if quick else 600)]


def _stand_ins(passages: list[str], count: int) -> Table:
    import rank_bm25
    from langchain_community.retrievers import BM25Retriever as OriginalRetriever
    from langchain_core.documents import Document

    from bothways.langchain import BM25Retriever

    table = Table(
        "Stand-ins for rank_bm25 and LangChain's BM25Retriever",
        f"{len(passages):,} passages, one build each, and the median of {count - 5} queries of 8 words. `BM25Okapi` "
        "gets lower-cased words. The retrievers get `Document`s, and return 5.",
        ("", "build, s", "the original's", "query, ms", "the original's", "times faster"),
    )
    queries = data.queries(count)

    def compare(name: str, ours: Callable[[], Any], theirs: Callable[[], Any], inputs: list[Any]) -> None:
        (our_query, our_build), (their_query, their_build) = _built(ours), _built(theirs)
        times = latencies({"ours": our_query, "theirs": their_query}, inputs)
        quick, slow = (1000 * float(np.median(times[who])) for who in ("ours", "theirs"))
        table.rows.append((name, our_build, their_build, quick, slow, slow / quick))
        table.targets += [
            Target(f"{name}: times faster than the original", slow / quick, 100),
            Target(f"{name}: build time over the original's", our_build / their_build, 1, at_most=True),
        ]

    words = [passage.lower().split() for passage in passages]
    compare(
        "`get_scores`",
        lambda: bothways.BM25Okapi(words).get_scores,
        lambda: rank_bm25.BM25Okapi(words).get_scores,
        [query.lower().split() for query in queries],
    )
    words.clear()
    documents = [Document(passage, metadata={"row": row}) for row, passage in enumerate(passages)]
    BM25Retriever.from_documents(documents[:2_000]).invoke("loads the kernels")
    compare(
        "`BM25Retriever`",
        lambda: BM25Retriever.from_documents(documents, k=5).invoke,
        lambda: OriginalRetriever.from_documents(documents, k=5).invoke,
        queries,
    )
    return table


def _built(build: Callable[[], Any]) -> tuple[Any, float]:
    gc.collect()
    built: list[Any] = []
    taken = seconds(lambda: built.append(build()))
    return built[0], taken


def _overhead(passages: list[str], count: int) -> Table:
    from bothways import haystack, langchain, llama_index

    table = Table(
        "What an adapter adds",
        f"The median hybrid query of 8 words over {len(passages):,} passages, from its text to {K} of the framework's "
        "own documents. All search one index.",
        ("", "ms", "over `Index.search`"),
    )
    with bothways.Index() as index:
        documents = ({"id": row, "text": text, "row": row} for row, text in enumerate(passages))
        index.add(documents, vectors=data.vectors(len(passages)))
        index.warm()
        contenders = {
            "`Index.search`": lambda query: index.search(query, K),
            "LangChain": langchain.BothwaysRetriever(index, k=K).invoke,
            "LlamaIndex": llama_index.BothwaysRetriever(index, similarity_top_k=K).retrieve,
            "Haystack": haystack.BothwaysRetriever(haystack.BothwaysDocumentStore(index), top_k=K).run,
        }
        queries = data.queries(count, seed=2)
        for query in queries:  # or the first contender alone would pay for analysing each new word
            index.search(query, K)
        medians = {name: 1000 * float(np.median(times)) for name, times in latencies(contenders, queries).items()}
    bare = medians["`Index.search`"]
    table.rows = [(name, median, median / bare) for name, median in medians.items()]
    table.targets = [Target(f"{name}: time over `Index.search`", row, 1.3, True) for name, _, row in table.rows[1:]]
    return table
