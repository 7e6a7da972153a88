"""Filters, and browsing by them."""

import datetime

import numpy as np
import pytest
from contract.support import MODES, QUERY, hybrid, names

from bothways import BothwaysWarning, InputError

METADATA = {
    "a": {"n": 1, "team": "red", "ok": True, "tags": ["x", "y"], "day": "2024-01-31", "by": {"name": "Ann"}},
    "b": {"n": 2.5, "team": "Red", "ok": False, "tags": ["y", "y"], "day": "2024-01-31T23:30:00-02:00", "big": 2**53},
    "c": {"n": 10, "team": "blue", "ok": 1, "tags": [], "day": "2024-01-31T12:00:00Z", "big": 2**53 + 1},
    "d": {"n": -3, "team": "red team", "by": [{"name": "Bo"}, {"name": "Cy"}], "day": "2023-12-01"},
    "e": {"n": "10", "team": None, "odd key:*": 'a "b" (c)'},
    "f": {},
}


@pytest.fixture(scope="module")
def index(new_shared_index):
    index = new_shared_index(encoder=None)
    texts = {name: "report summary" if name in "ab" else "report" for name in METADATA}
    index.add([{"id": name, "text": texts[name], **METADATA[name]} for name in METADATA], vectors=[QUERY] * len(texts))
    return index


@pytest.mark.parametrize(
    ("where", "expected"),
    [
        ({}, "abcdef"),
        ({"team": "red"}, "a"),
        ({"team": {"$eq": "Red"}}, "b"),
        ({"team": {"$ne": "red"}}, "bcdef"),
        ({"team": {"$gte": "c"}}, "ad"),
        ({"team": {"$in": ["red", "blue"]}}, "ac"),
        ({"team": {"$nin": ["red", "blue"]}}, "bdef"),
        ({"team": {"$in": []}}, ""),
        ({"team": {"$nin": []}}, "abcdef"),
        ({"team": None}, "ef"),
        ({"team": {"$exists": True}}, "abcde"),
        ({"tags": {"$exists": False}}, "def"),
        ({"n": 1.0}, "a"),
        ({"n": 10}, "c"),
        ({"n": "10"}, "e"),
        ({"n": np.int64(10)}, "c"),
        ({"n": {"$gt": 1}}, "bc"),
        ({"n": {"$gte": 1, "$lt": 10}}, "ab"),
        ({"n": {"$lte": 1}}, "ad"),
        ({"n": {"$gt": 5, "$lt": 2}}, ""),
        ({"n": {"$not": {"$gt": 1}}}, "adef"),
        ({"big": 2**53 + 1}, "c"),
        ({"ok": True}, "a"),
        ({"ok": False}, "b"),
        ({"ok": 1}, "c"),
        ({"tags": "y"}, "ab"),
        ({"tags": {"$gt": "x", "$lt": "y"}}, "a"),
        ({"tags": {"$ne": "x"}}, "bcdef"),
        ({"$and": [{"tags": "x"}, {"tags": "y"}]}, "a"),
        ({"day": "2024-01-31"}, "ac"),
        ({"day": {"$lte": "2024-01-31"}}, "acd"),
        ({"day": {"$gt": datetime.date(2024, 1, 31)}}, "b"),
        ({"day": datetime.datetime(2024, 2, 1, 1, 30, tzinfo=datetime.UTC)}, "b"),
        ({"by.name": "Ann"}, "a"),
        ({"by.name": {"$in": ["Cy"]}}, "d"),
        ({"by": {"$exists": True}}, "ad"),
        ({"odd key:*": 'a "b" (c)'}, "e"),
        ({"id": {"$in": ["b", "f"]}}, "bf"),
        ({"team": "red", "n": 10}, ""),
        ({"$or": [{"team": "blue"}, {"n": {"$lt": 0}}]}, "cd"),
        ({"$or": [{"team": {"$ne": "red"}}, {"n": 1}]}, "abcdef"),
        ({"$not": {"$or": [{"ok": True}, {"$not": {"n": {"$exists": True}}}]}}, "bcde"),
        ({"unheard_of": 1}, ""),
    ],
    ids=str,
)
def test_where_selects_alike_everywhere(index, where, expected):
    assert "".join(sorted(names(index.documents(where=where)))) == expected
    assert index.count(where=where) == len(expected)
    for mode in MODES:
        assert "".join(sorted(hybrid(index, "report", mode=mode, where=where))) == expected


def test_an_unknown_operator_raises(index):
    with pytest.raises(InputError, match=r"\$regex"):
        index.search("report", vector=QUERY, where={"team": {"$regex": "r.*"}})


def test_a_near_spelling_of_a_field_draws_a_warning(index):
    for call in (
        lambda: index.search("report", vector=QUERY, where={"Team": "red"}),
        lambda: index.count(where={"$not": {"teams": "red"}}),
        lambda: index.documents(order_by="teem"),
        lambda: index.facets("taem"),
        lambda: index.delete(where={"metadata.team": "red"}),
    ):
        with pytest.warns(BothwaysWarning, match="Did you mean 'team'"):
            call()


def test_documents_by_a_field(index):
    assert names(index.documents(order_by="n")) == "dabcef"
    assert names(index.documents(order_by="-n")) == "cbadef"
    assert names(index.documents(order_by="day", limit=4)) == "dacb"
    assert names(index.documents(where={"n": {"$gt": 0}}, order_by="n", limit=1, offset=1)) == "b"
    assert index.documents(limit=0) == index.documents(offset=6) == []


def test_pages_of_documents_join_up(index):
    assert [d for offset in (0, 4) for d in index.documents(limit=4, offset=offset)] == index.documents()


def test_documents_come_in_the_order_added(words):
    index = words("elm", "fir", "yew")
    index.add([{"id": "a", "text": "oak"}])
    assert names(index.documents()) == "".join(index) == "bca"


def test_facets_count_documents_most_first(index):
    assert list(index.facets("tags").items()) == [("y", 2), ("x", 1)]
    assert index.facets("n", where={"n": {"$gt": 0}}) == {1: 1, 2.5: 1, 10: 1}
    assert index.facets("team", query="summaries") == {"red": 1, "Red": 1}
    assert index.facets("day", where={"id": "a"}) == {"2024-01-31": 1}
    assert index.facets("unheard_of") == {}
