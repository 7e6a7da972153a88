import json

import numpy as np
import pytest

from bothways import Index, InputError, ReadOnlyError
from bothways.cli import main
from bothways.evaluation import evaluate, tune

COUNT, WIDTH = 60, 128
QUERIES = {f"q{n}": f"{'abcdefgh'[n // 8]}{'abcdefgh'[n % 8]}topic" for n in range(COUNT)}
VECTORS = np.eye(WIDTH)[:COUNT]


def judgements(kind):
    return {f"q{n}": [f"{kind}{n}"] for n in range(COUNT)}


@pytest.fixture
def index(tmp_path):
    """Each query has a text with its word, and a text without it whose vector is a little nearer."""
    others = np.eye(WIDTH)[COUNT : 2 * COUNT]
    with Index(tmp_path / "idx", encoder=None) as index:
        worded = [{"id": f"worded{n}", "text": text} for n, text in enumerate(QUERIES.values())]
        index.add(worded, vectors=VECTORS + 1.3 * others)
        index.add([{"id": f"nearer{n}", "text": "unrelated"} for n in range(COUNT)], vectors=VECTORS - others)
        yield index


@pytest.fixture
def kinds(index):
    """The kind of text that the shipped ranking puts first, and the other."""
    first = index.search(QUERIES["q0"], vector=VECTORS[0])[0].id
    return ("worded", "nearer") if first == "worded0" else ("nearer", "worded")


def ndcg(index, kind):
    return evaluate(index, QUERIES, judgements(kind), vectors=VECTORS)["hybrid"]["ndcg@10"]


def test_a_win_is_stored_changes_searches_and_can_be_undone(index, kinds):
    untuned = ndcg(index, kinds[1])
    tuning = tune(index, QUERIES, judgements(kinds[1]), vectors=VECTORS)
    assert tuning.stored
    assert tuning.before == pytest.approx(untuned)
    with Index(index.location, read_only=True) as reopened:
        assert reopened.tuning == tuning.coefficients
        assert ndcg(reopened, kinds[1]) > untuned + 0.1
    index.set_tuning(None)
    assert ndcg(index, kinds[1]) == untuned


def test_nothing_is_stored_where_there_is_nothing_to_gain_or_only_noise(index, kinds):
    either = np.random.default_rng(0).permutation(kinds * (COUNT // 2))
    for grades in (judgements(kinds[0]), {f"q{n}": [f"{kind}{n}"] for n, kind in enumerate(either)}):
        assert not tune(index, QUERIES, grades, vectors=VECTORS).wins
        assert index.tuning is None


def test_refusals(index, kinds):
    with pytest.raises(InputError, match=r"at least 20 .* There are 1$"):
        tune(index, dict.fromkeys(QUERIES, "the same"), judgements(kinds[1]), vectors=VECTORS)
    with Index(index.location, read_only=True) as reader, pytest.raises(ReadOnlyError):
        tune(reader, QUERIES, judgements(kinds[1]), vectors=VECTORS)
    with Index(encoder=None) as plain:
        plain.add("text")
        with pytest.raises(InputError, match="no vectors"):
            tune(plain, QUERIES, judgements(kinds[1]))


def test_the_command(index, kinds, tmp_path, capsys):
    def run(*arguments):
        assert main(["tune", index.location, *map(str, arguments)]) == 0
        return capsys.readouterr().out

    queries, qrels = tmp_path / "queries.json", tmp_path / "qrels.json"
    entries = zip(QUERIES.items(), VECTORS.tolist(), strict=True)
    queries.write_text(json.dumps([{"id": id, "text": text, "vector": vector} for (id, text), vector in entries]))
    qrels.write_text(json.dumps(judgements(kinds[1])))
    assert json.loads(run(queries, qrels, "--dry-run", "--json"))["wins"]
    assert index.tuning is None
    assert "is stored" in run(queries, qrels, "--folds", "3")
    assert index.tuning
    assert "removed" in run("--reset")
    assert index.tuning is None
    assert main(["tune", str(tmp_path / "absent"), "--reset"]) == 2
    assert not (tmp_path / "absent").exists()
