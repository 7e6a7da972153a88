import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from bothways.evaluation import score
from bothways.evaluation.metrics import interval

IDS = st.sampled_from([*"abcdefghijklmnop", "a b", "a\0b", "é"])


def plain_scores(ranking, grades):
    def dcg(gains):
        return sum(gain / math.log2(rank + 1) for rank, gain in enumerate(gains[:10], 1))

    gains, relevant = [grades.get(id, 0) for id in ranking], sum(map(bool, grades.values())) or 1
    return {
        "ndcg@10": dcg(gains) / (dcg(sorted(grades.values(), reverse=True)) or 1),
        "recall@10": sum(map(bool, gains[:10])) / relevant,
        "recall@100": sum(map(bool, gains)) / relevant,
        "mrr@10": next((1 / rank for rank, gain in enumerate(gains[:10], 1) if gain), 0),
    }


@given(st.lists(IDS, unique=True), st.dictionaries(IDS, st.integers(0, 3), min_size=1))
def test_the_order_given_is_the_order_scored(ranking, grades):
    found = {name: values[0] for name, values in score({"q": ranking}, {"q": grades}).items()}
    assert found == pytest.approx(plain_scores(ranking, grades))


def test_a_query_with_no_hits_scores_zero_and_stays_in_the_mean():
    judgements = {"1": {"1": 1}, "2": {"b": 1}, "3": {"c": 1}}
    assert score({"2": [], "1": ["1"], "unjudged": ["c"]}, judgements)["ndcg@10"].tolist() == [1, 0, 0]


@pytest.mark.parametrize(("rank", "expected"), [(10, 0.1), (11, 0)])
def test_mrr_is_cut_at_ten(rank, expected):
    assert score({"q": list(map(str, range(1, 20)))}, {"q": {str(rank): 1}})["mrr@10"][0] == expected


def test_the_interval_is_seeded_and_agrees_with_the_normal_one():
    values = np.random.default_rng(0).random(400)
    margin = 1.96 * values.std() / 20
    assert interval(values, 0) == pytest.approx((values.mean() - margin, values.mean() + margin), abs=0.003)
    assert interval(values, 0) == interval(values, 0) != interval(values, 1)
