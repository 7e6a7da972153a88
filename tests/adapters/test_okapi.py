import pickle

import numpy as np
import pytest
import rank_bm25
from hypothesis import given
from hypothesis import strategies as st

from bothways import BM25Okapi, InputError

tokens = st.sampled_from(["a", "b", "c", "the", "Zug", "", 1, 2.5, ("a", "b"), None]) | st.integers(0, 40)
corpora = st.lists(st.lists(tokens, max_size=12), min_size=1, max_size=40).filter(any)
CORPUS = [text.split() for text in ["the cat sat", "the dog", "the the bird sang", "a fish", "cat and dog"]]


@given(corpora, st.lists(tokens, max_size=6), st.floats(0.1, 3), st.floats(0, 0.99), st.floats(0, 1))
def test_everything_equals_the_original_to_the_last_bit(corpus, query, k1, b, epsilon):
    ours, theirs = BM25Okapi(corpus, None, k1, b, epsilon), rank_bm25.BM25Okapi(corpus, None, k1, b, epsilon)
    places = list(range(len(corpus)))
    assert ours.get_scores(query).dtype == np.float64
    assert ours.get_scores(query).tolist() == theirs.get_scores(query).tolist()
    assert ours.get_batch_scores(query, places[::-2]) == theirs.get_batch_scores(query, places[::-2])
    assert ours.get_batch_scores(query, []) == []
    assert ours.get_top_n(query, places, n=7) == theirs.get_top_n(query, places, n=7)
    for name in ("idf", "average_idf", "avgdl", "doc_len", "doc_freqs", "corpus_size"):
        assert getattr(ours, name) == getattr(theirs, name)


def test_a_large_skewed_corpus_equals_the_original():
    random = np.random.default_rng(0)
    corpus = [random.zipf(1.3, random.integers(1, 60)).tolist() for _ in range(2000)]
    ours, theirs = BM25Okapi(corpus), rank_bm25.BM25Okapi(corpus)
    for query in corpus[:10]:
        assert np.array_equal(ours.get_scores(query[:8]), theirs.get_scores(query[:8]))
        assert ours.get_top_n(query[:2], range(2000), 50) == theirs.get_top_n(query[:2], range(2000), 50)


def test_strings_are_documents_of_characters_as_in_the_original():
    texts = ["hello", "world", "quiz"]
    assert np.array_equal(BM25Okapi(texts).get_scores("hz"), rank_bm25.BM25Okapi(texts).get_scores("hz"))


def test_each_way_to_give_the_corpus():
    expected = rank_bm25.BM25Okapi(CORPUS).get_scores(["cat"])
    for bm25 in (
        BM25Okapi(corpus=CORPUS),
        BM25Okapi(tokenized_corpus=iter(CORPUS)),
        BM25Okapi(map(" ".join, CORPUS), tokenizer=lambda text: text.split()),
        pickle.loads(pickle.dumps(BM25Okapi(CORPUS))),
    ):
        assert np.array_equal(bm25.get_scores(["cat"]), expected)


def test_changed_attributes_count_as_in_the_original():
    ours, theirs = BM25Okapi(CORPUS), rank_bm25.BM25Okapi(CORPUS)
    for bm25 in (ours, theirs):
        bm25.k1, bm25.b, bm25.idf["dog"] = 0.4, 0.1, 9.0
    assert np.array_equal(ours.get_scores(["dog", "the"]), theirs.get_scores(["dog", "the"]))


def test_empty_corpora_score_nothing():
    assert BM25Okapi([]).get_top_n(["a"], []) == []
    assert BM25Okapi([[], []]).get_scores(["a"]).tolist() == [0, 0]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: BM25Okapi(), "one corpus"),
        (lambda: BM25Okapi([1, 2]), "list of tokens"),
        (lambda: BM25Okapi([[["a"]]]), "list of tokens"),
        (lambda: BM25Okapi(CORPUS, k1="1"), "k1"),
        (lambda: BM25Okapi(CORPUS).get_top_n(["cat"], ["one"]), "corpus has 5"),
        (lambda: BM25Okapi(CORPUS).get_batch_scores(["cat"], [5]), "doc_ids"),
    ],
)
def test_mistakes_are_named(call, message):
    with pytest.raises(InputError, match=message):
        call()
