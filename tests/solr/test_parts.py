"""Many machines sync one input, each its share."""

import json
from concurrent.futures import ThreadPoolExecutor

import pytest

from bothways import Index, InputError
from bothways.cli import main


@pytest.fixture
def notes(tmp_path):
    (folder := tmp_path / "notes").mkdir()
    for number in range(30):
        (folder / f"{number}.txt").write_text(f"note {number}")
    write_rows(folder, range(60))
    return folder


def write_rows(folder, ids, word="row"):
    rows = [{"id": id, "text": f"{word} {id}"} for id in ids] + [{"id": 7, "text": "a second seven"}]
    (folder / "rows.jsonl").write_text("\n".join(map(json.dumps, rows)))


def held(index):
    return {document.id: document.text for document in index.documents()}


def fresh(notes):
    with Index(encoder=None) as index:
        index.sync(notes)
        return held(index)


def test_parts_at_once_add_up_to_the_whole(notes, elsewhere):
    def sync(number):
        with Index(elsewhere, encoder=None) as index:
            return index.sync(notes, part=(number, 3))

    with ThreadPoolExecutor(3) as pool:
        list(pool.map(sync, (1, 2, 3)))
        with Index(elsewhere) as index:
            assert held(index) == fresh(notes)
            assert sum(report.unchanged for report in pool.map(sync, (1, 2, 3))) == 30 + 3
            write_rows(notes, range(5, 70), "changed")
            (notes / "3.txt").unlink()
            list(pool.map(sync, (1, 2, 3)))
            assert held(index) == fresh(notes)


def test_a_part_touches_only_its_share(notes):
    with Index(encoder=None) as index:
        index.sync(notes, part="1/3")
        first = held(index)
        assert 0 < sum(id.endswith(".txt") for id in first) < 30
        assert 0 < sum(id.isdigit() for id in first) < 60
        index.sync(notes)
        others = {id: text for id, text in held(index).items() if id not in first}
        for file in notes.iterdir():
            file.unlink()
        index.sync(notes, part="1/3")
        assert held(index) == others
        for part in ("2/3", "3/3"):
            index.sync(notes, part=part)
        assert (len(index), index.sync(notes).removed) == (0, 0)


def test_the_number_of_parts_may_change(notes):
    with Index(encoder=None) as index:
        for round, total in enumerate([2, 1, 3, 2, 3, 1, 2]):
            write_rows(notes, range(5 * (round % 2), 60), f"version{round % 2}")
            for number in range(1, total + 1):
                index.sync(notes, part=(number, total))
            assert held(index) == fresh(notes)
        (notes / "rows.jsonl").unlink()
        assert index.sync(notes).removed == 1
        assert held(index) == fresh(notes)


@pytest.mark.parametrize("part", ["0/2", "3/2", "2", "a/b", (1, 2, 3), (True, 2), 2])
def test_a_bad_part_is_refused(notes, part):
    with Index(encoder=None) as index, pytest.raises(InputError, match="2/8"):
        index.sync(notes, part=part)


def test_the_command(notes, tmp_path):
    for part in ("1/2", "2/2"):
        assert main(["index", str(tmp_path / "index"), str(notes), "--part", part, "--encoder", "none"]) == 0
        with Index(tmp_path / "index") as index:
            assert (held(index) == fresh(notes)) == (part == "2/2")
