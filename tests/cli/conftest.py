import json
from pathlib import Path
from typing import NamedTuple

import pytest

from bothways.cache import cache_folder
from bothways.cli import main


class Outcome(NamedTuple):
    status: int
    out: str
    err: str

    @property
    def json(self):
        assert self.status == 0, self.err
        return json.loads(self.out)

    @property
    def ids(self):
        return [hit["id"] for hit in self.json]

    @property
    def mistake(self):
        """The one line that a user's mistake gives."""
        assert (self.status, self.out, self.err.count("\n")) == (2, "", 1), self
        return self.err


@pytest.fixture
def examples():
    return Path(__file__).parents[2] / "examples"


@pytest.fixture
def cache(tmp_path_factory, monkeypatch):
    """An empty cache of indexes, beside the models that are compiled already."""
    folder = tmp_path_factory.mktemp("cache")
    (folder / "models").symlink_to(cache_folder("models"), target_is_directory=True)
    monkeypatch.setenv("BOTHWAYS_CACHE", str(folder))
    return folder / "indexes"


@pytest.fixture
def run(capsys, cache, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return lambda *arguments: Outcome(main(list(map(str, arguments))), *capsys.readouterr())


@pytest.fixture
def notes(tmp_path):
    (folder := tmp_path / "notes").mkdir()
    (folder / "boiler.md").write_text("# Boiler\n\nIt is old.\n\n## Reset\n\nHold the red button to reset it.\n")
    (folder / "tv.txt").write_text("The television has a red light.\n")
    return folder
