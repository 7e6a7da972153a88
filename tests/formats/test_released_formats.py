"""An index of each released format, made from the example corpus. Never make one again: add one for a new format."""

import json
import shutil
from pathlib import Path

import pytest

from bothways import Index, check, compact

KEPT = sorted(Path(__file__).parent.glob("*-examples"))


def assert_whole(index, expected):
    assert [[d.id, d.title, d.text, d.metadata] for d in index.documents()] == expected
    assert index.search("Lucene", mode="keyword")[0].id == "lucene"
    assert index.search("a pounding pain at my temple", mode="semantic")[0].id == "migraine"
    assert [hit.id for hit in index.search("headache", where={"year": 2026})] == ["migraine"]
    assert len(index.vectors("boiler")) > 1
    assert (index.info()["fields"], index.info()["synonyms"]) == (["topic"], {"skull": ["head"]})


@pytest.mark.parametrize("kept", KEPT, ids=lambda path: path.name)
def test_it_opens_whole_and_takes_writes(kept, tmp_path):
    folder, expected = shutil.copytree(kept, tmp_path / "index"), json.loads(kept.with_suffix(".json").read_bytes())
    assert_whole(Index(folder, read_only=True), expected)
    Index(folder).add([{"id": "new", "text": "A new note"}])
    compact(folder)
    assert check(folder).ok
    assert_whole(Index(folder), [*expected, ["new", "", "A new note", {}]])
