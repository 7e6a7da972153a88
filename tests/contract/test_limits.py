from functools import reduce

import pytest
from contract.support import ids

from bothways import InputError, limits


def nested(depth):
    return reduce(lambda inner, _: {"$and": [inner]}, range(depth - 1), {"id": "a"})


def test_searches_at_the_limits_work(words):
    index = words("elm", "fir")
    assert ids(index, "elm", k=limits.HITS, depth=limits.HITS, where=nested(limits.FILTER_NESTING)) == "a"
    assert ids(index, "elm", offset=limits.OFFSET) == ids(index, "elm", k=0) == ""
    assert ids(index, ("elm " + " ".join(f"w{n}" for n in range(5000)))[: limits.QUERY_CHARACTERS]) == "a"
    assert ids(index, "elm", where={"id": {"$in": ["a", *map(str, range(5000))]}}) == "a"


def test_bad_options_are_refused_by_name(words):
    index = words("elm")
    bad = {
        "k": [-1, 1.5, True, limits.HITS + 1],
        "depth": [0, limits.HITS + 1],
        "offset": [-1, limits.OFFSET + 1],
        "context": [-1, limits.CONTEXT_PASSAGES + 1],
        "mode": ["both"],
        "fusion": ["sum"],
        "weights": [(0, 0), (1,), (-1, 1), (float("nan"), 1)],
        "min_relevance": [2],
        "diversity": [-0.1],
        "boost": [2],
        "where": [nested(limits.FILTER_NESTING + 1), nested(5000), "team = red"],
    }
    for name, values in bad.items():
        for value in values:
            with pytest.raises(InputError, match=name):
                index.search("elm", **{name: value})
    for query in (None, ["elm"], "e" * (limits.QUERY_CHARACTERS + 1)):
        with pytest.raises(ValueError, match="query"):
            index.search(query)


def test_oversized_documents_are_refused(words):
    index = words()
    sizes = {
        "text": limits.DOCUMENT_CHARACTERS,
        "title": limits.TITLE_CHARACTERS,
        "id": limits.ID_CHARACTERS,
        "note": limits.METADATA_BYTES,
    }
    for key, size in sizes.items():
        with pytest.raises(InputError, match=f"limit is {size:,}"):
            index.add([{"text": "elm", key: "x" * (size + 1)}])
    assert len(index) == 0


def test_long_ids_words_and_values_are_kept(words):
    index, id, value = words(), "图" * limits.ID_CHARACTERS, "v" * 50_000
    index.add([{"id": id, "text": "elm " + "x" * 50_000, "note": value}])
    assert ids(index, "elm", where={"note": value}) == id
    assert index.count(where={"note": value + "w"}) == 0
