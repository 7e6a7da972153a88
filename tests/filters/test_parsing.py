import math

import numpy as np
import pytest

from bothways import Index, InputError, limits
from bothways.filters.where import parse_where


@pytest.mark.parametrize(
    ("where", "message"),
    [
        ("team = red", "dictionary"),
        ({1: 2}, "must be a string"),
        ({"$nor": []}, r"\$nor"),
        ({"$or": []}, "non-empty list"),
        ({"$and": [{}]}, "dictionary"),
        ({"team": {}}, "empty"),
        ({"team": ["red"]}, r"Use \$in"),
        ({"by": {"name": "Ann"}}, 'write "by.name"'),
        ({"team": {"$in": "red"}}, "takes a list"),
        ({"team": {"$in": np.array(1)}}, "takes a list"),
        ({"team": {"$exists": "yes"}}, "true or false"),
        ({"n": {"$gt": None}}, "not None"),
        ({"n": {"$gt": math.nan}}, "nan"),
        ({"$or": [{"n": 1}] * limits.FILTER_CONDITIONS}, "conditions"),
        ({"n": {"$in": range(10**12)}}, "limit"),
        ({"a": {"$in": [1]}, "b": {"$nin": range(limits.FILTER_VALUES)}}, "limit"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_filter_says_what_is_wrong(where, message):
    with pytest.raises(InputError, match=message):
        parse_where(where)


def test_a_filter_that_holds_itself_is_refused():
    where = {}
    where["$not"] = where
    with pytest.raises(InputError, match="nested"):
        parse_where(where)


def test_in_takes_any_collection():
    trees = {
        parse_where({"n": {"$in": values}}) for values in ([1, 2], range(1, 3), np.array([1, 2]), {1: 0, 2: 0}.keys())
    }
    assert len(trees) == 1


def test_infinity_leaves_a_range_open():
    with Index(encoder=None) as index:
        index.add([{"text": "elm", "n": n} for n in (-1e300, 0, 10**30, "text")])
        assert index.count({"n": {"$gt": -math.inf, "$lt": math.inf}}) == 3
        assert index.count({"n": {"$gte": math.inf}}) == 0
