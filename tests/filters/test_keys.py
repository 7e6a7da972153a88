import datetime

from hypothesis import given
from hypothesis import strategies as st

from bothways.filters import keys

near_the_last_exact_double = st.integers(-3, 3).map(lambda n: 2**53 + n)
numbers = st.one_of(
    st.floats(allow_nan=False, allow_infinity=False),
    st.integers(),
    st.integers(-(10**400), 10**400),
    near_the_last_exact_double,
    near_the_last_exact_double.map(float),
)
zones = st.integers(-12, 12).map(lambda hours: datetime.timezone(datetime.timedelta(hours=hours)))
moments = st.datetimes(timezones=zones)


def order(first, second):
    return (first > second) - (first < second)


@given(st.tuples(numbers, numbers) | st.tuples(st.text(), st.text()))
def test_keys_sort_as_their_values_do(pair):
    assert order(*map(keys.value_key, pair)) == order(*pair)


@given(moments, moments)
def test_instants_sort_as_time_does(first, second):
    found = [keys.instant_key(keys.instant(moment.isoformat())) for moment in (first, second)]
    assert order(*found) == order(first, second)


@given(st.text(), numbers | st.text() | st.booleans())
def test_a_key_gives_its_value_back(field, value):
    assert keys.value_of(keys.prefix(field) + keys.value_key(value)) == value


def test_only_real_dates_are_instants():
    assert keys.instant("1970-01-02") == keys.instant("1970-01-02 01:00+01:00") == keys.DAY
    assert [keys.instant(text) for text in ("2024-02-30", "20240131", "2024-01", "2024-01-31 noon")] == [None] * 4


def test_lists_and_nesting_flatten_into_dotted_fields():
    found = keys.document_keys({"a": [{"b": 1}, {"b": [2]}], "_bothways": "kept, and not indexed"})
    assert {(keys.field_of(key), keys.value_of(key)) for key in found} == {("a", None), ("a.b", 1), ("a.b", 2)}
