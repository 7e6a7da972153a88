import json
import zlib
from html.parser import HTMLParser
from pathlib import Path

import numpy as np
import pytest
import pytrec_eval

from bothways import BothwaysWarning, Index, InputError
from bothways.evaluation import evaluate, read_collection, score

EXAMPLES = Path(__file__).parents[2] / "examples"
ROWS = ["keyword", "semantic", "hybrid", "zscore", "minmax", "rrf"]


class Trigrams:
    """A cheap encoder that remembers what it was given."""

    def __init__(self):
        self.seen = []

    def __call__(self, texts):
        self.seen += texts
        buckets = [[zlib.crc32(text[at : at + 3].encode()) % 64 for at in range(len(text))] for text in texts]
        return np.array([np.bincount(some, minlength=64) + 0.01 for some in buckets])


@pytest.fixture(scope="module")
def collection():
    return read_collection(EXAMPLES)


@pytest.fixture(scope="module")
def evaluated(collection):
    encoder = Trigrams()
    with Index(encoder=encoder) as index:
        index.add(collection.documents())
        encoder.seen.clear()
        result = evaluate(index, collection.queries, collection.judgements, sweeps=True, rerank=by_length)
        yield index, result, list(encoder.seen)


def by_length(query, texts):
    return [len(text) for text in texts]


def test_each_row_is_what_a_search_gives(collection, evaluated):
    index, result, _ = evaluated
    assert list(result.rows) == [*ROWS, "rerank"]
    setups = [{"mode": "keyword"}, {"mode": "semantic"}, {}, *({"fusion": name} for name in ROWS[3:])]
    for name, setup in zip(result.rows, [*setups, {"rerank": by_length}], strict=True):
        found = {id: [hit.id for hit in index.search(text, **setup)] for id, text in collection.queries.items()}
        row = result[name]
        assert row["ndcg@10"] == pytest.approx(score(found, collection.judgements)["ndcg@10"].mean())
        assert row.interval[0] < row["ndcg@10"] < row.interval[1]
        assert row.difference == pytest.approx(row["ndcg@10"] - result["hybrid"]["ndcg@10"])
        assert 0 < row.median_ms <= row.p95_ms
    assert result["hybrid"].difference_interval == (0, 0)


def test_each_query_is_encoded_once(collection, evaluated):
    assert [evaluated[2].count(text) for text in collection.queries.values()] == [1] * len(collection.queries)


def test_the_curves_pass_through_the_rows(evaluated):
    result = evaluated[1]
    for name in ROWS[2:]:
        curve = dict(result.curves["weight"][name])
        expected = [result[row]["ndcg@10"] for row in ("keyword", name, "semantic")]
        assert [curve[0], curve[0.5], curve[1]] == pytest.approx(expected)
    assert dict(result.curves["rrf_k"]["rrf"])[60] == pytest.approx(result["rrf"]["ndcg@10"])


def test_losses_come_worst_first(evaluated):
    losses = json.loads(json.dumps(evaluated[1].to_dict()))["losses"]
    gaps = [max(loss["keyword"], loss["semantic"]) - loss["hybrid"] for loss in losses]
    assert gaps == sorted(gaps, reverse=True)
    assert gaps[-1] > 0
    assert losses[0]["query"] in str(evaluated[1])


def test_trec_eval_gives_the_same_figures_from_the_runs(collection, evaluated, tmp_path):
    evaluated[1].write_runs(tmp_path / "runs")
    evaluator = pytrec_eval.RelevanceEvaluator(collection.judgements, {"ndcg_cut.10"})
    for name, row in evaluated[1].rows.items():
        run = pytrec_eval.parse_run((tmp_path / "runs" / f"{name}.run").read_text().splitlines())
        total = sum(scores["ndcg_cut_10"] for scores in evaluator.evaluate(run).values())
        assert total / len(collection.queries) == pytest.approx(row["ndcg@10"])


def test_a_folder_without_an_encoder_has_only_the_keyword_row(tmp_path):
    result = evaluate(EXAMPLES, encoder=None, sweeps=True)
    assert (list(result.rows), result.baseline, result.losses()) == (["keyword"], "keyword", [])
    assert (
        evaluate(EXAMPLES, encoder=None, where={"topic": "food"})["keyword"]["ndcg@10"] < result["keyword"]["ndcg@10"]
    )
    result.write_report(tmp_path / "report.html")
    assert f"{result['keyword']['ndcg@10']:.3f}" in (tmp_path / "report.html").read_text()


@pytest.fixture
def own_vectors():
    with Index(encoder=None) as index:
        documents = [{"id": "my a", "text": "apple"}, {"id": "b", "text": "pear"}, {"id": "c", "text": "plum"}]
        index.add(documents, vectors=np.eye(3))
        yield index


def test_query_vectors_in_every_form(own_vectors, tmp_path):
    queries, grades, vectors = {"1": "fruit", "2": "crop"}, {1: ["my a"], 2: ["b"]}, {1: [1, 0, 0], 2: [0, 1, 0]}
    lines = [json.dumps({"id": id, "text": queries[str(id)], "vector": vectors[id]}) for id in vectors]
    (tmp_path / "q.jsonl").write_text("\n".join(lines))
    for source, given in ((queries, vectors), (queries, np.eye(3)[:2]), (tmp_path / "q.jsonl", None)):
        result = evaluate(own_vectors, source, grades, vectors=given)
        assert (result["keyword"]["ndcg@10"], result["semantic"]["ndcg@10"]) == (0, 1)
    result.write_runs(tmp_path)
    assert (tmp_path / "semantic.run").read_text().startswith("1 Q0 my%20a 1 ")
    with pytest.raises(InputError, match="query '1' has no vector"):
        evaluate(own_vectors, queries, grades)
    with pytest.raises(InputError, match="Query '2'"):
        evaluate(own_vectors, queries, grades, vectors={1: [1, 0, 0], 2: [1, 0]})


def test_ids_that_do_not_meet_are_reported(own_vectors):
    def run(grades):
        return evaluate(own_vectors, {"q": "apple"}, grades, vectors=[[1, 0, 0]])

    with pytest.raises(InputError, match="No query has a judgement"):
        run({"other": ["b"]})
    with pytest.raises(InputError, match=r"none of the relevant documents, such as 'x'\. Its ids are like 'my a'"):
        run({"q": ["x"]})
    with pytest.warns(BothwaysWarning, match="lacks 1 of the 2"):
        assert run({"q": ["x", "my a"]})["hybrid"]["recall@100"] == 0.5
    with pytest.warns(BothwaysWarning, match="no text"):
        assert len(run({"q": ["b"], "other": ["b"]}).queries) == 1


class Page(HTMLParser):
    def __init__(self, source):
        super().__init__()
        self.tags, self.attributes, self.text = [], set(), ""
        self.feed(source)

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self.attributes |= {name for name, _ in attributes}

    def handle_data(self, data):
        self.text += data


def test_the_report_has_plots_makes_no_request_and_keeps_text_as_text(own_vectors, tmp_path):
    query = 'apple <script src="a.js"></script><img src=x>\x1b[2J'
    result = evaluate(own_vectors, {"<b>": query}, {"<b>": ["c"]}, vectors=[[1, 0.5, 0]], sweeps=True)
    result.rows["semantic"].scores["ndcg@10"][0] = 1  # so that the query is listed among the losses
    result.write_report(tmp_path / "new" / "report.html", title="<u>")
    page = Page((tmp_path / "new" / "report.html").read_text("utf-8"))
    assert (page.tags.count("svg"), page.tags.count("polyline")) == (2, 5)
    assert not {"script", "img", "b", "u", "link"} & set(page.tags)
    assert not {"src", "href"} & page.attributes
    assert query[:-4] in page.text
    assert "\x1b" not in page.text + str(result)
