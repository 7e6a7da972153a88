"""An id is never taken from its holder, and no record is lost over one."""

import pytest
from sources.samples import json_lines, synced, write

from bothways import Index


def records(**texts):
    return json_lines(*({"id": id, "text": text} for id, text in texts.items()))


def texts(index):
    return {document.id.rpartition("/")[2]: document.text for document in index.documents()}


def test_repeats_in_a_file_are_kept_and_reported_unless_they_are_exact(tmp_path):
    index, report = synced(tmp_path, {"a.csv": "id,text\n007,plum\n007,pear\n007,plum\n007,fig\n7,lime"})
    assert texts(index) == {"007": "plum", "a.csv#007": "pear", "a.csv#007#2": "fig", "7": "lime"}
    assert index.count({"id": "007"}) == 3
    assert "repeated id '007' at line 3" in report.skipped[str(tmp_path / "a.csv")]
    assert index.sync(tmp_path).skipped == report.skipped


def test_an_id_stays_with_its_file_until_that_gives_it_up(tmp_path):
    index, _ = synced(tmp_path, {"b.jsonl": records(x="plum")})
    report = index.sync(write(tmp_path, {"a.jsonl": records(x="pear")}))
    assert texts(index) == {"x": "plum", "a.jsonl#x": "pear"}
    assert "b.jsonl has it" in report.skipped[str(tmp_path / "a.jsonl")]
    report = index.sync(write(tmp_path, {"b.jsonl": records(x="fig")}))
    assert (report.updated, report.unchanged, texts(index)) == (1, 1, {"x": "fig", "a.jsonl#x": "pear"})
    (tmp_path / "b.jsonl").unlink()
    assert (index.sync(tmp_path).skipped, texts(index)) == ({}, {"x": "pear"})


def test_an_added_document_keeps_its_id(tmp_path):
    index = Index(encoder=None)
    index.add({"id": "x", "text": "plum"})
    assert len(index.sync(write(tmp_path, {"a.jsonl": records(x="pear")})).skipped) == 1
    (tmp_path / "a.jsonl").unlink()
    index.sync(tmp_path)
    assert texts(index) == {"x": "plum"}


@pytest.mark.parametrize("padding", [0, 9000], ids=["one write", "two writes"])
def test_records_may_swap_files(tmp_path, padding):
    long = "plum" + "." * padding
    index, _ = synced(tmp_path, {"a.jsonl": records(x=long), "b.jsonl": records(y=long)})
    report = index.sync(write(tmp_path, {"a.jsonl": records(y=long), "b.jsonl": records(x=long)}))
    assert report.skipped == {}
    assert {d.id: d.metadata["path"][-7:] for d in index.documents()} == {"x": "b.jsonl", "y": "a.jsonl"}


def test_a_renamed_file_keeps_its_ids(tmp_path):
    index, _ = synced(tmp_path, {"a.jsonl": records(x="plum")})
    (tmp_path / "a.jsonl").rename(tmp_path / "b.jsonl")
    report = index.sync(tmp_path)
    assert (report.added, report.removed, report.skipped, texts(index)) == (1, 1, {}, {"x": "plum"})


def test_equal_records_without_ids_belong_each_to_its_file(tmp_path):
    index, report = synced(tmp_path, {"a.json": '["plum"]', "b.json": '["plum"]'})
    assert (len(index), report.skipped) == (2, {})


def test_a_named_id_column_is_searched_filtered_and_remembered(tmp_path):
    stock, index = tmp_path / "stock.csv", Index(encoder=None)
    stock.write_text("sku,name\nAB-1001,Kettle\n")
    index.sync(stock, id_column="sku")
    assert [hit.id for hit in index.search("ab1001", where={"sku": "AB-1001"})] == ["AB-1001"]
    assert index.sync(stock).unchanged == 1
    stock.write_text("sku,name\nAB-1001,Kettle\nAB-1002,Toaster\n")
    index.sync(tmp_path)
    assert list(index) == ["AB-1001", "AB-1002"]
