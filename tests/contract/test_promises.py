"""The eight promises of a search."""

import math
import random
import re

import pytest
from contract.support import FUSIONS, MODES, QUERY, BagOfWords, hybrid, ids, names

from bothways import RRF


def test_1_bm25_follows_its_formula(new_index):
    index = new_index(encoder=None, analyzer=lambda text: re.findall("[a-z]+", text))
    index.add(["moss moss stone", "fern stone", "reed"])
    idf = math.log(1 + (3 - 1 + 0.5) / (1 + 0.5))
    expected = idf * 2 * 2.5 / (2 + 1.5 * (0.25 + 0.75 * 3 / 2))
    assert index.search("moss")[0].keyword_score == pytest.approx(expected, rel=1e-5)
    assert index.search("moss moss")[0].keyword_score == pytest.approx(2 * expected, rel=1e-5)


def test_1_deleted_text_leaves_the_statistics(words, reopen):
    index = words("plum jam", "pear tart cream", "plum " * 50, "plum wine")
    index.delete(["c", "d"])
    fresh = words("plum jam", "pear tart cream").search("plum")[0]
    (hit,) = reopen(index).search("plum")
    assert hit.keyword_score == pytest.approx(fresh.keyword_score, rel=1e-6)


def test_1_common_terms_keep_a_positive_weight(words):
    assert ids(words("copper kettle", "linen towel"), "kettle") == "a"
    hits = words("moss fern stone", "moss moss stone", "moss reed stone fern").search("moss")
    assert names(hits) == "bac"
    assert hits[-1].keyword_score > 0


def test_1_keyword_results_are_not_padded(words):
    index = words("tidal chart", "oven mitt", "brass hinge")
    assert ids(index, "tidal", k=50) == "a"
    assert ids(index, "walrus") == ""


def test_2_each_hit_has_both_scores(both):
    index = both(("solar panel", 0.4), ("roof tile", 0.7), ("wool scarf", 0.1))
    hits = {hit.id: hit for hit in index.search("solar", k=2, vector=QUERY, depth=1)}
    assert (hits["a"].keyword_rank, hits["a"].semantic_rank) == (1, None)
    assert hits["a"].semantic_score == pytest.approx(0.4, abs=0.01)
    assert (hits["b"].keyword_rank, hits["b"].semantic_rank, hits["b"].keyword_score) == (None, 1, 0.0)


def test_2_a_semantic_nominee_has_its_bm25_and_rrf_ignores_it(both):
    index = both(("solar solar panel", 0.4), ("solar roof tile", 0.7), ("wool scarf", 0.1))
    alone = {hit.id: hit.keyword_score for hit in index.search("solar", mode="keyword")}
    hits = index.search("solar", k=2, vector=QUERY, depth=1, fusion="rrf")
    assert {hit.id: hit.keyword_score for hit in hits} == pytest.approx(alone)
    assert [hit.score for hit in hits] == pytest.approx([1 / 61, 1 / 61])


@pytest.mark.parametrize("depth", [1, 100])
@pytest.mark.parametrize("fusion", ["zscore", RRF(k=60)])
def test_3_pages_join_up(both, fusion, depth):
    index = both(("salt salt salt", 0.1), ("salt salt rye", 0.8), ("salt rye rye", 0.5), ("rye rye rye", 0.9))
    options = {"fusion": fusion, "depth": depth}
    whole = hybrid(index, "salt", k=4, **options)
    assert sorted(whole) == list("abcd")
    assert "".join(hybrid(index, "salt", k=1, offset=n, **options) for n in range(5)) == whole


@pytest.fixture(scope="module")
def pantry(new_shared_index):
    rng, index = random.Random(0), new_shared_index(encoder=None)
    texts = [" ".join(rng.choices(["salt", "rye", "oat", "malt", "yeast"], k=rng.randint(1, 12))) for _ in range(150)]
    index.add(
        [{"id": number, "text": text, "shelf": number % 10} for number, text in enumerate(texts)],
        vectors=[[rng.uniform(-1, 1), rng.uniform(-1, 1)] for _ in texts],
    )
    return index


@pytest.mark.parametrize("fusion", FUSIONS)
def test_3_pages_join_up_past_the_first_pool(pantry, fusion):
    def page(k, offset=0):
        return [hit.id for hit in pantry.search("salt malt", k, vector=QUERY, fusion=fusion, depth=8, offset=offset)]

    whole = page(200)
    assert sorted(whole) == sorted(pantry)
    assert [id for offset in range(0, 200, 37) for id in page(37, offset)] == whole
    assert page(3) == whole[:3]


@pytest.mark.parametrize("fusion", FUSIONS)
def test_3_scores_descend_within_a_pool(pantry, fusion):
    scores = [hit.score for hit in pantry.search("salt malt", 100, vector=QUERY, fusion=fusion)]
    assert scores == sorted(scores, reverse=True)


@pytest.mark.parametrize("mode", MODES)
def test_4_the_filter_binds_both_arms(both, mode):
    index = both(("budget draft", 0.4, {"team": "red"}), ("budget budget", 0.9, {"team": "blue"}))
    assert hybrid(index, "budget", mode=mode, where={"team": "red"}, k=1, depth=1) == "a"
    assert hybrid(index, "budget", mode=mode, where={"team": "red"}) == "a"


@pytest.mark.parametrize("mode", ["semantic", "hybrid"])
def test_4_k_qualifying_documents_give_k_hits(pantry, mode):
    hits = pantry.search("walrus", 15, mode=mode, vector=QUERY, where={"shelf": 7}, depth=2)
    assert sorted(int(hit.id) for hit in hits) == list(range(7, 150, 10))


@pytest.mark.parametrize("fusion", FUSIONS)
def test_5_equal_texts_stay_distinct(both, fusion):
    index = both(("returns policy", 0.9, {"shop": "n"}), ("returns policy", 0.9, {"shop": "s"}), ("hours", 0.1))
    assert {hit.metadata["shop"] for hit in index.search("returns", 2, vector=QUERY, fusion=fusion)} == {"n", "s"}


@pytest.fixture(scope="module")
def long_and_short(new_shared_index):
    index = new_shared_index(encoder=BagOfWords(), passage_tokens=16)
    long = " ".join(f"The heron stood by pond number {number} all day long." for number in range(20))
    index.add([{"id": "a", "text": long}, {"id": "b", "text": "A heron flew."}, {"id": "c", "text": "Cold tea."}])
    return index


@pytest.mark.parametrize("mode", MODES)
def test_5_a_document_votes_once_with_its_best_passage(long_and_short, mode):
    hits = long_and_short.search("heron pond", 2, mode=mode, depth=2)
    assert sorted(names(hits)) == ["a", "b"]
    passages = long_and_short.search("heron pond", 100, mode=mode, passages=True)
    for score in ["keyword_score"] * (mode != "semantic") + ["semantic_score"] * (mode != "keyword"):
        for hit in hits:
            best = max(getattr(passage, score) for passage in passages if passage.id == hit.id)
            assert getattr(hit, score) == pytest.approx(best, abs=0.01)


@pytest.mark.parametrize("fusion", FUSIONS)
@pytest.mark.parametrize("mode", MODES)
def test_6_ties_keep_the_order_added(both, mode, fusion):
    index = both(*[("returns policy", 1.0)] * 4, ("hours", 0.1))
    assert hybrid(index, "returns", k=4, mode=mode, fusion=fusion) == "abcd"
    index.add([{"id": "b", "text": "returns policy"}], vectors=[QUERY])
    index.update("a", metadata={"seen": True})
    assert hybrid(index, "returns", k=4, mode=mode, fusion=fusion) == "acdb"


def test_6_the_same_query_gives_the_same_list(pantry, reopen):
    first = pantry.search("oat", 50, vector=QUERY)
    assert pantry.search("oat", 50, vector=QUERY) == first == reopen(pantry).search("oat", 50, vector=QUERY)


def test_7_punctuation_is_not_syntax(words):
    index = words("lunch menu", "printer jam in tray two")
    for query in [
        "printer: jam",
        "jam (tray",
        '"printer jam',
        "jam AND",
        "why's it {jam}?",
        "-jam",
        "jam^2 \\",
        "jam\0",
    ]:
        assert ids(index, query)[:1] == "b", query
    for query in ["*:*", "{!lucene}", "${x}", "[a TO z]", "\ud800", "&&", "/", "~"]:
        assert ids(index, query) == "", query


def test_7_empty_things_give_nothing(words, both):
    assert ids(words(), "lamp") == ""
    index = words("", "  ", "desk lamp")
    assert (len(index), ids(index, "lamp"), ids(index, ""), ids(index, "?!")) == (3, "c", "", "")
    assert hybrid(both(), "lamp") == hybrid(both(("desk lamp", 0.5)), " ") == ""


def test_8_text_past_the_models_limit_is_found_by_meaning(new_index):
    index = new_index()
    filler = "The committee reviewed the quarterly budget and approved the minutes. " * 150
    ending = "Whales are huge marine mammals that live in the ocean and feed on krill. " * 20
    index.add([{"id": "a", "text": "Rabbits dig burrows in meadows."}, {"id": "b", "text": filler + ending}])
    hit = index.search("a large animal of the sea", mode="semantic")[0]
    assert hit.id == "b"
    assert "Whales" in hit.text


def test_8_passages_cover_their_document(long_and_short):
    text = long_and_short.get("a").text
    hits = long_and_short.search("heron", 100, passages=True, where={"id": "a"})
    assert len(hits) > 5
    assert all(hit.text == text[slice(*hit.span)] for hit in hits)
    assert " ".join(hit.text for hit in sorted(hits, key=lambda hit: hit.passage)).split() == text.split()
