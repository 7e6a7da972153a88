"""Passages, context, and the calls that build on `search`."""

import pytest
from contract.support import BagOfWords, ids, names

from bothways import InputError

BIRDS = ["heron", "stork", "crane", "egret", "ibis", "rail", "coot"]
GUIDE = "\n\n".join(f"Près de l'étang, look for the {bird} near dawn." for bird in BIRDS)


@pytest.fixture(scope="module")
def index(new_shared_index):
    index = new_shared_index(encoder=BagOfWords(), passage_tokens=20)
    index.add(
        [
            {"id": "a", "text": "copper kettle with whistle", "room": "kitchen"},
            {"id": "b", "text": "copper kettle with lid", "room": "kitchen"},
            {"id": "c", "text": "copper pipe", "room": "cellar"},
            {"id": "d", "text": "linen towel", "room": "bath"},
            {"id": "g", "text": GUIDE},
        ]
    )
    return index


def test_k_counts_passages(index):
    hits = index.search("dawn", 3, passages=True, mode="keyword")
    assert names(hits) == "ggg"
    assert len({hit.passage for hit in hits}) == 3
    assert all(hit.text == GUIDE[slice(*hit.span)] and hit.context is None for hit in hits)


def test_context_holds_the_neighbouring_passages(index):
    passages = sorted(index.search("dawn", 99, passages=True, where={"id": "g"}), key=lambda hit: hit.passage)
    (hit,) = index.search("egret", 1, context=1)
    assert "egret" in hit.text
    assert hit.context == GUIDE[passages[hit.passage - 1].span[0] : passages[hit.passage + 1].span[1]]
    assert index.search("heron", 1, context=50)[0].context == GUIDE


def test_similar_leaves_out_the_document_itself(index):
    assert names(index.similar("a", 2)) == "bc"
    assert names(index.similar("a", where={"room": "cellar"})) == "c"
    with pytest.raises(InputError, match="no document"):
        index.similar("z")


def test_search_many_equals_a_loop(index):
    queries, options = ["copper", "", "linen towel", "ibis"], {"k": 3, "where": {"room": {"$ne": "cellar"}}}
    assert index.search_many(queries, **options) == [index.search(query, **options) for query in queries]


def test_compare_shows_each_mode(index):
    comparison = index.compare("linen", k=2)
    for mode in ("keyword", "semantic", "hybrid"):
        assert getattr(comparison, mode) == index.search("linen", 2, mode=mode)
    assert "linen towel" in str(comparison)


def test_explain_agrees_with_search(index):
    hit = index.search("copper whistle")[1]
    explanation = index.explain("copper whistle", hit.id)
    assert (explanation.rank, explanation.score) == (2, pytest.approx(hit.score))
    assert sum(term.share for term in explanation.terms) == pytest.approx(hit.keyword_score, rel=1e-4)
    assert explanation.missing == ["whistl"]


def test_explain_says_why_a_document_is_absent(index):
    assert index.explain("copper", "c", where={"room": "bath"}).note == "the filter excludes it"
    assert index.explain("copper", "d", mode="keyword").rank is None


def test_exact_agrees_on_a_small_index(index):
    assert ids(index, "copper kettle lid", k=3, exact=True) == ids(index, "copper kettle lid", k=3) == "bac"
