import shutil

import pytest

NO_MODEL = ("--encoder", "none")


def figures(outcome):
    return {name: row["ndcg@10"] for name, row in outcome.json["rows"].items()}


def test_a_collection_is_indexed_once_and_agrees_with_the_user_s_own_index(run, examples, cache, tmp_path):
    table = run("eval", examples, "--report", "out/report.html", "--runs", "out/runs").out
    (folder,) = cache.iterdir()
    written = {path: path.stat().st_mtime_ns for path in (folder / "index").rglob("*")}
    found = figures(run("eval", examples, "--json"))
    assert {path: path.stat().st_mtime_ns for path in (folder / "index").rglob("*")} == written
    lines = [line.split()[:2] for line in table.splitlines()]
    assert all([name, f"{ndcg:.3f}"] in lines for name, ndcg in found.items())
    assert found["hybrid"] > found["keyword"]
    assert {path.stem for path in (tmp_path / "out" / "runs").iterdir()} == found.keys()
    assert (tmp_path / "out" / "report.html").read_text("utf-8").count("<svg") == 2

    run("index", "idx", examples / "corpus.jsonl")
    own = run("eval", "idx", examples / "queries.jsonl", examples / "qrels.tsv", "--rerank-depth", "2", "--json")
    assert figures(own) == pytest.approx(found | {"rerank": figures(own)["rerank"]})


def test_a_changed_corpus_is_indexed_again(run, examples, tmp_path):
    shutil.copytree(examples, tmp_path / "copy")
    assert run("eval", "copy", *NO_MODEL, "--json").json["documents"] == 40
    with (tmp_path / "copy" / "corpus.jsonl").open("a") as corpus:
        corpus.write('{"_id": "new", "text": "more"}\n')
    assert run("eval", "copy", *NO_MODEL, "--json").json["documents"] == 41


def test_mistakes(run, examples, notes, cache):
    run("index", "idx", notes, *NO_MODEL)
    assert "no such folder" in run("eval", "absent").mistake
    assert "no corpus.jsonl" in run("eval", notes).mistake
    assert "qrels/dev.tsv" in run("eval", examples, "--split", "dev").mistake
    assert "INDEX QUERIES QRELS" in run("eval", "idx").mistake
    assert "is a folder" in run("eval", examples, "--report", notes).mistake
    assert "Cannot write" in run("eval", examples, "--runs", notes / "tv.txt" / "runs").mistake
    assert "none of the relevant" in run("eval", "idx", examples / "queries.jsonl", examples / "qrels.tsv").mistake
    assert not list(cache.glob("*"))
