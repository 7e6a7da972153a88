"""Each example runs, and shows what it says that it shows."""

import runpy
from pathlib import Path

import pytest

EXAMPLES = Path(__file__).parents[1] / "examples"


@pytest.fixture
def run(monkeypatch, capsys):
    monkeypatch.syspath_prepend(EXAMPLES)

    def run(name):
        variables = runpy.run_path(str(EXAMPLES / f"{name}.py"), run_name="__main__")
        return variables, capsys.readouterr().out

    return run


def ids(hits):
    return [hit.id for hit in hits]


def test_every_example_is_listed_and_tested():
    for path in set(EXAMPLES.glob("*.py")) - {EXAMPLES / "example_index.py"}:
        assert f"({path.name})" in (EXAMPLES / "README.md").read_text("utf-8")
        assert f"test_{path.stem}" in globals()


def test_paraphrase(run):
    variables, printed = run("paraphrase")
    comparison = variables["comparison"]
    assert "migraine" not in ids(comparison.keyword)
    assert comparison.semantic[0].id == comparison.hybrid[0].id == "migraine"
    assert comparison.hybrid[0].keyword_score == 0
    assert "Migraine" in printed


def test_rare_name(run):
    comparison = run("rare_name")[0]["comparison"]
    assert ids(comparison.keyword) == ["lucene"]
    assert "lucerne" in ids(comparison.semantic)
    assert comparison.hybrid[0].id == "lucene"


def test_code_and_intent(run):
    comparison = run("code_and_intent")[0]["comparison"]
    assert comparison.keyword[0].id == "e4012-meaning"
    assert comparison.semantic[0].id == "e4021-costs"
    assert comparison.hybrid[0].id == "e4012-warranty"


def test_weighted_rrf(run):
    results = run("weighted_rrf")[0]["results"]
    by_keyword, by_meaning = results[0.8, 0.2][0], results[0.2, 0.8][0]
    assert by_keyword.keyword_rank < by_meaning.keyword_rank
    assert (by_meaning.id, by_meaning.semantic_rank) == ("insomnia", 1)


def test_rrf_k(run):
    results = run("rrf_k")[0]["results"]
    places = [[hit.keyword_rank for hit in results[k]].index(1) for k in (10, 60, 200)]
    assert places == sorted(places)
    assert places[0] < places[-1]
    for k, hits in results.items():
        assert hits[0].score == pytest.approx(1 / (k + hits[0].keyword_rank) + 1 / (k + hits[0].semantic_rank))


def test_fuse_then_rerank(run):
    variables, _ = run("fuse_then_rerank")
    assert variables["fused"][0].id != "photosynthesis"
    assert variables["reranked"][0].id == "photosynthesis"
