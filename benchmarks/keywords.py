"""Keyword queries and keyword-only builds against bm25s and tantivy."""

import tempfile
from pathlib import Path

import numpy as np

from benchmarks import data
from benchmarks.engines import Bm25s
from benchmarks.harness import Table, Target, latencies, seconds
from bothways import Index

BOUNDS = {3: 2, 8: 2, 30: 1}  # by the number of words in a query


def _bothways(texts, folder):
    index = Index(folder, encoder=None)
    index.add({"id": row, "text": text} for row, text in enumerate(texts))
    return lambda query: [hit.text for hit in index.search(query)]


def _bm25s(texts, folder):
    ranker = Bm25s(texts)
    return lambda query: [texts[row] for row in ranker.rows(query, 10)]


def _tantivy(texts, folder):
    import tantivy

    from bothways.text.languages import stop_words

    schema = tantivy.SchemaBuilder().add_text_field("text", stored=True, tokenizer_name="en_stem", index_option="freq")
    folder.mkdir()
    index = tantivy.Index(schema.build(), path=str(folder))
    writer = index.writer(heap_size=512_000_000)
    for text in texts:
        writer.add_document(tantivy.Document(text=text))
    writer.commit()
    writer.wait_merging_threads()
    index.reload()
    searcher, stop = index.searcher(), stop_words("english")

    def search(query):
        words = " ".join(word for word in query.lower().split() if word not in stop)
        hits = searcher.search(index.parse_query(words, ["text"]), 10, count=False).hits
        return [searcher.doc(address)["text"][0] for _, address in hits]

    return search


def run(quick):
    texts, builds, searches = data.all_passages()[:: 100 if quick else 1], {}, {}
    with tempfile.TemporaryDirectory() as scratch:
        for name, build in {"bothways": _bothways, "bm25s (numba)": _bm25s, "tantivy": _tantivy}.items():
            build(texts[:300], Path(scratch) / f"{name} warm-up")("warm up")
            builds[name] = seconds(lambda n=name, b=build: searches.update({n: b(texts, Path(scratch) / n)}))
        times = {words: latencies(searches, data.queries(50 if quick else 1000, words)) for words in BOUNDS}
    medians = {name: [np.median(times[words][name]) * 1e6 for words in BOUNDS] for name in searches}
    ours, *peers = medians.values()
    targets = [
        Target(f"{words} words, the faster peer over ours", min(peer[at] for peer in peers) / ours[at], bound)
        for at, (words, bound) in enumerate(BOUNDS.items())
    ]
    targets.append(Target("Build, tantivy over ours", builds["tantivy"] / builds["bothways"], 1))
    method = "Median time from a query's text to ten hits with theirs. All three stem and leave out stop words. "
    method += "bm25s stores nothing, returns only row numbers, and is fed by its streaming tokenizer."
    columns = ("Engine", *[f"{words} words, µs" for words in BOUNDS], "Build, s")
    return [
        Table(
            f"Keyword search, {len(texts):,} passages",
            method,
            columns,
            [(n, *medians[n], builds[n]) for n in searches],
            targets,
        )
    ]
