import json

import pytest
from solr_corpus import contents, documents, encode

from bothways import Index, InputError, SettingsError
from bothways.backends import transfer
from bothways.cli import main
from bothways.copying import copy


@pytest.fixture
def notes(tmp_path):
    (folder := tmp_path / "notes").mkdir()
    (folder / "guide.md").write_text("# Guide\n\nbamp bark\n\n## Details\n\n  bix  dump \n")
    (folder / "rows.jsonl").write_text("\n".join(json.dumps({"id": n, "text": f"row {n}"}) for n in range(40)))
    return folder


@pytest.fixture
def source(tmp_path, notes):
    with Index(tmp_path / "source", encoder=encode, passage_tokens=24, synonyms={"telly": ["bamp"]}, k1=1.1) as index:
        index.add(documents(30))
        index.sync(notes)
        index.add([{"id": "titled", "title": "Only a title"}, {"id": "d0", "text": "é 漢字\0 replaced", "n": 2**70}])
        yield index


def test_there_and_back_after_an_interruption(source, notes, elsewhere, tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(transfer, "DOCUMENTS_PER_READ", 16)
    monkeypatch.setattr(transfer, "PASSAGES_PER_WRITE", 20)

    def interrupt(done, total):
        if done > 40:  # inside rows.jsonl
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        copy(source.location, elsewhere, progress=interrupt)
    report = copy(source.location, elsewhere)
    assert report.copied + report.unchanged == len(source)
    assert report.copied > 40 > report.unchanged > 0
    assert copy(source.location, elsewhere).copied == 0

    assert main(["copy", str(elsewhere), str(tmp_path / "back"), "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["copied"] == len(source)
    with Index(elsewhere, encoder=encode) as there:
        there.backup(tmp_path / "backup")
    for location in (elsewhere, tmp_path / "back", tmp_path / "backup"):
        with Index(location, encoder=encode) as index:
            assert contents(index) == contents(source)
            assert (index.info()["k1"], index.info()["synonyms"]) == (1.1, {"telly": ["bamp"]})
            ours, theirs = (each.search("details", mode="keyword")[0] for each in (source, index))
            assert (theirs.heading, theirs.line, theirs.span) == (ours.heading, ours.line, ours.span)
            assert index.sync(notes).unchanged == 2

    (notes / "guide.md").unlink()
    (notes / "rows.jsonl").write_text('{"id": 1, "text": "row one"}')
    with Index(elsewhere, encoder=encode) as there:
        there.sync(notes)
        source.sync(notes)
        assert contents(there) == contents(source)


def test_what_cannot_be_copied(source, tmp_path):
    Index(tmp_path / "other", encoder=None).close()
    with pytest.raises(SettingsError, match="another encoder"):
        copy(source.location, tmp_path / "other")
    with pytest.raises(InputError, match="onto itself"):
        copy(source.location, source.location)
    with pytest.raises(InputError, match="no index"):
        copy(tmp_path / "missing", tmp_path / "new")
    assert not (tmp_path / "missing").exists()
    assert not (tmp_path / "new").exists()


def test_a_custom_analyzer_is_passed_again(tmp_path):
    with Index(tmp_path / "source", encoder=None, analyzer=str.split) as index:
        index.add(["One two", {"id": "blank", "text": ""}])
    with pytest.raises(SettingsError, match="analyzer="):
        copy(tmp_path / "source", tmp_path / "new")
    assert copy(tmp_path / "source", tmp_path / "new", analyzer=str.split).copied == 2
