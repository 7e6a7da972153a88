import pytest
from contract.support import FUSIONS, QUERY, hybrid

from bothways import RRF, InputError, Rerank, rrf


def test_rrf_worked_example():
    fused = rrf([[10, 4, 2], [2, 4, 7]])
    assert [item for item, _ in fused] == [2, 4, 10, 7]
    assert [score for _, score in fused] == pytest.approx([1 / 63 + 1 / 61, 2 / 62, 1 / 61, 1 / 63])
    assert [item for item, _ in rrf([[10, 4, 2], [2, 4, 7]], weights=[1, 2])] == [2, 4, 7, 10]


@pytest.mark.parametrize("fusion", FUSIONS)
def test_weights_count(both, fusion):
    index = both(("valve valve seal", 0.2), ("valve pump seal", 0.9), ("door hinge", 0.1))
    assert hybrid(index, "valve", fusion=fusion, weights=(1, 0)) == "ab"
    assert hybrid(index, "valve", fusion=fusion, weights=(50, 1))[0] == "a"
    assert hybrid(index, "valve", fusion=fusion, weights=(1, 9))[0] == "b"


def test_an_arm_with_no_weight_is_not_run(both):
    index = both(("valve seal", 0.2), ("door hinge", 0.9))
    assert [hit.semantic_score for hit in index.search("valve", weights=(1, 0))] == [None]
    assert [hit.keyword_score for hit in index.search("valve", vector=QUERY, weights=(0, 1))] == [None, None]


def test_rrf_k_counts(both):
    hit = both(("elm", 0.9), ("fir", 0.1)).search("elm", vector=QUERY, fusion=RRF(k=10), weights=(1, 1))[0]
    assert hit.score == pytest.approx(2 / 11)


def test_a_lone_exact_match_wins(both):
    index = both(("rubber seal", 0.52), ("gasket QJ7740", 0.50), ("door hinge", 0.10))
    assert hybrid(index, "QJ7740")[0] == "b"


def test_a_negligible_gap_stays_negligible(both):
    index = both(("turbine hall tour", 0.801), ("turbine blade crack", 0.800))
    assert hybrid(index, "turbine blade crack", weights=(0.4, 0.6))[0] == "b"


def test_a_paraphrase_needs_no_keyword_match(both):
    assert hybrid(both(("tyre pressure", 0.1), ("physician appointment", 0.9)), "doctor visit")[0] == "b"


def test_without_vectors_hybrid_is_keyword_and_semantic_raises(words):
    index = words("elm", "elm elm fir")
    assert index.search("elm") == index.search("elm", mode="keyword")
    with pytest.raises(InputError, match="vectors"):
        index.search("elm", mode="semantic")


def test_rerank_with_no_or_one_candidate(both):
    index = both(("maple syrup", 0.5, {"year": 2020}), ("maple leaf", 0.6, {"year": 2021}))
    options = {"rerank": lambda query, texts: [1.0] * len(texts)}
    assert hybrid(index, "maple", where={"year": 1999}, **options) == ""
    assert hybrid(index, "maple", where={"year": 2020}, **options) == "a"
    assert [hit.rerank_score for hit in index.search("maple", vector=QUERY, **options)] == [1.0, 1.0]


def test_an_unblended_reranker_orders_its_depth_and_no_more(both):
    index = both(("oak", 0.9), ("oak tree", 0.7), ("oak tree bark", 0.5))
    longest_first = Rerank(lambda query, texts: [len(text) for text in texts], depth=2, blend=False)
    assert hybrid(index, "oak", rerank=longest_first) == "bac"


def test_boost_reorders(both):
    index = both(("kettle", 0.9, {"stock": 0}), ("kettle lid", 0.8, {"stock": 3}), ("towel", 0.1, {"stock": 0}))
    assert hybrid(index, "kettle")[0] == "a"
    assert hybrid(index, "kettle", boost=lambda hit: 10 if hit.metadata["stock"] else 1)[0] == "b"


def test_diversity_passes_over_a_near_copy(both):
    index = both(("reef", 0.95), ("reef", 0.949), ("reef fish", 0.5), ("tram", -0.9))
    assert sorted(hybrid(index, "reef", k=2)) == ["a", "b"]
    assert not {"a", "b"} <= set(hybrid(index, "reef", k=2, diversity=0.9))


def test_min_relevance_can_leave_nothing(both):
    index = both(("harbour crane", 0.95), ("wool scarf", 0.0), ("oven mitt", 0.0))
    hits = index.search("harbour crane", vector=QUERY)
    assert 1 >= hits[0].relevance > hits[1].relevance >= 0
    assert hybrid(index, "harbour crane", min_relevance=(hits[0].relevance + hits[1].relevance) / 2) == "a"
    assert index.search("walrus", vector=[-1, 0], min_relevance=0.5) == []
