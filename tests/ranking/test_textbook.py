"""The tutorials' pipeline, written out plainly, against one call."""

import json
import math
import re
from pathlib import Path

import pytest

from bothways import CrossEncoder, Encoder, Index, Rerank

CORPUS = Path(__file__).parents[2] / "examples" / "corpus.jsonl"
TEXTS = [json.loads(line)["text"] for line in CORPUS.read_text(encoding="utf-8").splitlines()]


def words(text):
    return re.findall("[a-z]+", text.lower())


def bm25(query, text):
    mean, score = sum(len(words(other)) for other in TEXTS) / len(TEXTS), 0
    for word in words(query):
        having, count = sum(word in words(other) for other in TEXTS), words(text).count(word)
        idf = math.log(1 + (len(TEXTS) - having + 0.5) / (having + 0.5))
        score += idf * count * 2.5 / (count + 1.5 * (0.25 + 0.75 * len(words(text)) / mean))
    return score


@pytest.fixture(scope="module")
def built():
    encoder = Encoder(precision="fp32")
    index = Index(encoder=encoder, analyzer=words)
    index.add(TEXTS)
    return index, encoder, encoder(TEXTS)


@pytest.mark.parametrize(
    "query", ["strong pain in the side of the head", "Lucene", "how to keep bread fresh", "water will not drain"]
)
def test_one_call_is_the_textbook_pipeline(built, query):
    (index, encoder, vectors), reranker = built, CrossEncoder(precision="fp32")
    keyword = {text: score for text in TEXTS if (score := bm25(query, text))}
    semantic, fused = dict(zip(TEXTS, vectors @ encoder([query])[0], strict=True)), {}
    for scores in (keyword, semantic):
        for rank, text in enumerate(sorted(scores, key=scores.get, reverse=True)[:10], 1):
            fused[text] = fused.get(text, 0) + 1 / (60 + rank)
    logits = dict(zip(fused, reranker(query, list(fused)), strict=True))

    hits = index.search(query, k=3, fusion="rrf", depth=10, rerank=Rerank(reranker, blend=False))
    assert [hit.text for hit in hits] == sorted(logits, key=logits.get, reverse=True)[:3]
    for hit in hits:
        assert hit.score == hit.rerank_score == pytest.approx(logits[hit.text])
        assert hit.keyword_score == pytest.approx(keyword.get(hit.text, 0), rel=1e-5)
        assert hit.semantic_score == pytest.approx(semantic[hit.text], abs=0.003)
    unranked = index.search(query, k=3, fusion="rrf", depth=10)
    assert [hit.score for hit in unranked] == pytest.approx(sorted(fused.values(), reverse=True)[:3])
