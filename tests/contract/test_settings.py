import numpy as np
import pytest
from contract.support import ids

from bothways import Index, InputError, SettingsError


def test_settings_are_read_back_and_fixed_ones_cannot_change(new_index, reopen):
    index = new_index(encoder=None, language="de", passage_tokens=50, fields=["marke"], k1=1.2, synonyms={"x": ["y"]})
    index.add([{"id": "a", "text": "alte Häuser"}])
    again = reopen(index)
    expected = {"language": "german", "passage_tokens": 50, "fields": ["marke"], "k1": 1.2, "synonyms": {"x": ["y"]}}
    assert again.info().items() >= {**expected, "encoder": None, "documents": 1, "passages": 1}.items()
    assert ids(again, "Haus", fuzzy=False) == ids(reopen(index, language="german", encoder=None), "Haus") == "a"
    for name, value in {
        "language": "en",
        "passage_tokens": 60,
        "fields": [],
        "encoder": np.ones,
        "analyzer": str.split,
    }.items():
        with pytest.raises(SettingsError, match=name):
            reopen(index, **{name: value})


def test_bm25s_constants_are_free(words, reopen):
    index = words("moss moss fern reed stone oak elm ash yew fir", "moss")
    assert ids(index, "moss") == "ba"
    assert ids(reopen(index, b=0), "moss") == "ab"


def test_another_model_is_refused(new_index, reopen):
    def model(direction):
        return lambda texts: np.tile(np.array(direction, dtype=np.float32), (len(texts), 1))

    index = new_index(encoder=model([1, 0]))
    index.add([{"id": "a", "text": "oak table"}])
    with pytest.raises(SettingsError):
        reopen(index, encoder=model([0, 1])).search("table")
    with pytest.raises(SettingsError, match="pass it again"):
        reopen(index)
    assert ids(reopen(index, encoder=model([1, 0])), "table") == "a"


def test_a_custom_analyzer_is_needed_again(new_index, reopen):
    index = new_index(encoder=None, analyzer=str.split)
    index.add([{"id": "a", "text": "Ponies a:b"}])
    assert [ids(reopen(index, analyzer=str.split), query) for query in ("Ponies", "a:b", "ponies")] == ["a", "a", ""]
    for settings in ({}, {"analyzer": lambda text: text.lower().split()}):
        with pytest.raises(SettingsError, match="analyzer"):
            reopen(index, **settings)


def test_a_refused_opening_creates_nothing(new_location):
    location = new_location()
    for settings in ({"langauge": "en"}, {"language": "klingon"}, {"k1": -1}, {"passage_tokens": 0}):
        with pytest.raises(InputError):
            Index(location, encoder=None, **settings)
    with pytest.raises(InputError, match="no index"):
        Index(location, read_only=True)
