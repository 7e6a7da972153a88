"""Ranking quality on the judged collections, each scored by coefficients that were fitted without it."""

import json
import random
import string
import tempfile
from pathlib import Path

import numpy as np

from benchmarks import judged
from benchmarks.engines import STORES
from benchmarks.harness import Table, Target
from bothways import Rerank
from scripts import fit_ranking

MIN_RELEVANCE = 0.4
WAYS = {"keyword": {"mode": "keyword"}, "semantic": {"mode": "semantic"}, "**adaptive**": {}}
FIXED = {fusion: {"fusion": fusion} for fusion in ("zscore", "minmax", "rrf")}


def run(quick):
    if not fit_ranking.held_out_file().exists():
        fit_ranking.main()
    held_out, names = json.loads(fit_ranking.held_out_file().read_text()), judged.MAIN[-3:-1] if quick else judged.MAIN

    def index_of(name, encoder):
        index = judged.index_of(name, encoder)
        index.set_tuning(held_out[judged.family(name)])
        return index

    indexes = {name: index_of(name, judged.ENCODERS[0]) for name in names}
    others = _encoders(index_of, names if quick else names + judged.OTHERS)
    return [_fusions(indexes), others, _reranking(indexes), _relevance(indexes), _keywords(), _precision()]


def _shown(*figures):
    return [f"{figure:.3f}" for figure in figures]


def _with_mean(rows):
    return [
        (name, *_shown(*figures))
        for name, figures in [*rows.items(), ("**mean**", np.mean(list(rows.values()), axis=0))]
    ]


def _fusions(indexes):
    ways, rows = WAYS | FIXED, {}
    for name, index in indexes.items():
        rows[name] = [judged.ndcg(index, name, **options) for options in ways.values()] + _peers(name)
    method = (
        "nDCG@10 with the default encoder. The three engines get the same passages and vectors, fuse 100 from each arm "
        "by RRF, and a document counts by its best passage."
    )
    target = Target("The mean of adaptive", round(float(np.mean([row[2] for row in rows.values()])), 4), 0.745)
    return Table(
        "Modes, fusions and peers", method, ("", *ways, *[store.name for store in STORES]), _with_mean(rows), [target]
    )


def _peers(name):
    encoder, figures = judged.encoder_for(judged.ENCODERS[0], name), []
    ids, texts = judged.passages(name, encoder)
    for store in STORES:
        with tempfile.TemporaryDirectory() as scratch:
            engine, rankings = store(Path(scratch) / "index"), {}
            engine.build(texts, encoder(texts))
            for id, text in judged.queries(name).items():
                rankings[id] = [ids[int(row)] for row, _ in engine.hybrid(text, encoder.queries([text])[0], 100)]
            figures.append(judged.ndcgs(name, rankings).mean())
            del engine
    return figures


def _encoders(index_of, names):
    rows, gaps = {name: [] for name in names}, {}
    for encoder in judged.ENCODERS:
        for name in names:
            index = index_of(name, encoder)
            keyword, semantic, hybrid = (judged.ndcg(index, name, **options) for options in WAYS.values())
            gaps[f"{name}, {encoder.rpartition('/')[2]}"] = hybrid - max(keyword, semantic)
            rows[name] += [f"{hybrid:.3f}", f"{hybrid - max(keyword, semantic):+.3f}"]
    columns = ("", *[cell for short in ("MiniLM", "E5", "Multilingual") for cell in (short, "over its better arm")])
    worst = min(gaps, key=gaps.get)
    target = Target(f"The most that hybrid trails its better arm ({worst})", -gaps[worst], 0.01, at_most=True)
    method = "Hybrid nDCG@10 with all-MiniLM-L6-v2, e5-small-v2 and paraphrase-multilingual-MiniLM-L12-v2. "
    method += "`language` is not set."
    return Table("Three encoders", method, columns, [(name, *cells) for name, cells in rows.items()], [target])


def _reranking(indexes):
    rows = {}
    for name, index in indexes.items():
        reranker, queries = judged.RememberingCrossEncoder(name), judged.some_queries(name, judged.RERANKED)
        ways = (False, Rerank(reranker), Rerank(reranker, blend=False))
        runs = [
            {id: [hit.id for hit in index.search(text, rerank=way)] for id, text in queries.items()} for way in ways
        ]
        rows[name] = [judged.ndcgs(name, rankings).mean() for rankings in runs]
        reranker.save()
    changes = [blended - plain for plain, blended, _ in rows.values()]
    targets = [
        Target("The mean gain", np.mean(changes), 0),
        Target("The largest loss", max(-min(changes), 0.0), 0.015, True),
    ]
    method = f"nDCG@10 on at most {judged.RERANKED} queries of each collection, taken at even steps."
    return Table("Reranking", method, ("", "adaptive", "`rerank=True`", "`blend=False`"), _with_mean(rows), targets)


def _relevance(indexes):
    rows = {}
    for name, index in indexes.items():
        own = [bool(index.search(text, 1, min_relevance=MIN_RELEVANCE)) for text in judged.queries(name).values()]
        foreign = judged.foreign_queries(name, judged.ENCODERS[0], 50)
        rejected = [not index.search(text, 1, vector=vector, min_relevance=MIN_RELEVANCE) for text, vector in foreign]
        rows[name] = [np.mean(own), np.mean(rejected)]
    kept, rejected = np.mean(list(rows.values()), axis=0)
    method = (
        f"With `min_relevance={MIN_RELEVANCE}`. Foreign queries are 50 from each other collection, translations apart."
    )
    targets = [Target("Own queries kept", kept, 0.95), Target("Foreign queries rejected", rejected, 0.95)]
    return Table(
        "Off-topic queries", method, ("", "Own queries kept", "Foreign queries rejected"), _with_mean(rows), targets
    )


def _mistyped(text):
    choice, words = random.Random(text), text.split()
    if long := [at for at, word in enumerate(words) if word.isalpha() and len(word) > 3]:
        word = words[at := choice.choice(long)]
        cut, letter = choice.randrange(len(word) - 1), choice.choice(string.ascii_lowercase)
        head, one, two, tail = word[:cut], word[cut], word[cut + 1], word[cut + 2 :]
        words[at] = head + choice.choice([two, letter + two, letter + one + two, two + one]) + tail
    return " ".join(words)


def _keywords():
    rows, targets = [], []
    for name in ("scifact", "stackfaq"):
        index, figures = judged.index_of(name, None), []
        for change in (str, _mistyped):
            for fuzzy in (False, True):
                run = {
                    id: [hit.id for hit in index.search(change(text), fuzzy=fuzzy)]
                    for id, text in judged.queries(name).items()
                }
                figures.append(judged.ndcgs(name, run).mean())
        rows.append((name, *_shown(*figures)))
        targets.append(
            Target(
                f"{name}: the share of the loss won back", (figures[3] - figures[2]) / (figures[0] - figures[2]), 0.5
            )
        )
        targets.append(Target(f"{name}: the gain on clean queries", figures[1] - figures[0], 0))
    for language, bound in (("th", 0.95), ("hi", 0.95), ("ar", 0.93)):
        name = f"xquad-{language}"
        index = judged.index_of(name, None, language=language)
        figures = [judged.ndcg(index, name, fuzzy=fuzzy) for fuzzy in (False, True)]
        rows.append((f"{name}, with `language`", *_shown(*figures), None, None))
        targets.append(Target(name, figures[1], bound))
    columns = ("", "`fuzzy=False`", "default", "mistyped, `fuzzy=False`", "mistyped, default")
    return Table(
        "The keyword arm alone",
        "nDCG@10 with `encoder=None`. A mistyped query has one seeded typing error.",
        columns,
        rows,
        targets,
    )


def _precision():
    rows = {}
    for name in ("stackfaq", "abt-buy", "xquad-en", "cisi", "cranfield"):
        indexes = [judged.index_of(name, precision=precision) for precision in ("int8", "fp32")]
        rows[name] = [judged.ndcg(index, name, mode=mode) for mode in ("semantic", "hybrid") for index in indexes]
    losses = np.mean([[row[1] - row[0], row[3] - row[2]] for row in rows.values()], axis=0)
    columns = ("", "semantic, int8", "semantic, fp32", "hybrid, int8", "hybrid, fp32")
    target = Target("int8's mean loss, in the worse mode", losses.max(), 0.005, at_most=True)
    return Table(
        "int8 against fp32",
        "nDCG@10 with the default encoder and the shipped coefficients.",
        columns,
        _with_mean(rows),
        [target],
    )
