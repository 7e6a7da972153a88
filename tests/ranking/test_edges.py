import pytest

from bothways import Index, InputError, analyze, rrf


def test_the_same_votes_in_another_order_are_a_tie():
    assert [item for item, _ in rrf([[0, 1, 2], [1, 2, 0], [2, 0, 1]], k=2)] == [0, 1, 2]


def test_similar_passes_over_terms_that_only_the_document_has():
    own = " ".join(f"unique{letter}" for letter in "abcdefghijklmnopqrstuvwxy")
    index = Index(encoder=None)
    index.add([{"id": "a", "text": f"{own} boiler valve. " * 20}, {"id": "b", "text": "boiler valve"}])
    assert [hit.id for hit in index.similar("a")] == ["b"]


def test_a_pool_with_nothing_new_does_not_end_the_pages():
    index = Index(encoder=None)
    texts = ["salt " * n + "rye " * (9 - n) for n in (8, 7, 1, 2, 3, 4)]
    index.add(texts, vectors=[[1, slope] for slope in (0.2, 0.1, 0.3, 0.4, 0.5, 0.6)])
    assert len(index.search("salt", vector=[1, 0], depth=1, min_relevance=1e-9)) == 6


def test_an_emptied_index_needs_no_vector():
    index = Index(encoder=None)
    index.delete(index.add(["salt"], vectors=[[1, 0]]))
    assert index.search("salt") == []


def test_a_huge_query_cannot_go_deep():
    index, query = Index(encoder=None), "".join(map(chr, range(0x4E00, 0x4E00 + 5000)))
    index.add([query[:5]])
    assert len(index.search(query)) == 1
    with pytest.raises(InputError, match="terms"):
        index.search(query, 10_000)


def test_the_built_in_analysis_can_be_passed_for_plain_bm25():
    index = Index(encoder=None, analyzer=analyze)
    index.add(["the kettle", "the towel"])
    assert len(index.search("the kettle")) == 2
