"""The public contract, run against every back end.

A Solr collection takes seconds to create, so tests that only read share an index for their module,
and `words` and `both` empty one collection for each use.
"""

import math
from contextlib import ExitStack

import pytest
from solr_cluster import fresh_locations

from bothways import Index

NAMES = "abcdefghijklmnopqrstuvwxyz"


def pytest_configure(config):
    config.addinivalue_line("markers", "local_only(reason): a test that the back end has no part in")


def pytest_generate_tests(metafunc):
    if "backend" in metafunc.fixturenames:
        local_only = metafunc.definition.get_closest_marker("local_only")
        metafunc.parametrize("backend", ["local"] if local_only else ["local", "solr"], scope="session")


@pytest.fixture(scope="session")
def new_location(backend, tmp_path_factory):
    """A callable that gives a place where there is no index yet."""
    if backend == "solr":
        yield from fresh_locations()
    else:
        yield lambda: str(tmp_path_factory.mktemp("contract") / "index")


def _indexes(new_location):
    with ExitStack() as opened:
        yield lambda **settings: opened.enter_context(Index(new_location(), **settings))


@pytest.fixture
def new_index(new_location):
    yield from _indexes(new_location)


@pytest.fixture(scope="module")
def new_shared_index(new_location):
    """For a module's own fixtures, whose tests do not write."""
    yield from _indexes(new_location)


@pytest.fixture
def reopen():
    """A second handle on an index."""
    with ExitStack() as opened:
        yield lambda index, **settings: opened.enter_context(Index(index.location, **settings))


@pytest.fixture(scope="session")
def empty_index(backend, new_location):
    """A callable that gives an index with no encoder and no documents, for vectors of a width."""
    kept = {}
    with ExitStack() as opened:

        def empty(width):
            if backend == "local" or width not in kept:
                kept[width] = opened.enter_context(Index(new_location(), encoder=None))
            kept[width].delete(list(kept[width]))
            return kept[width]

        yield empty


@pytest.fixture
def words(empty_index):
    """A keyword-only index of texts, named a, b, c..."""

    def build(*texts):
        index = empty_index(0)
        index.add([{"id": name, "text": text} for name, text in zip(NAMES, texts, strict=False)])
        return index

    return build


@pytest.fixture
def both(empty_index):
    """An index of (text, cosine to QUERY[, metadata]) rows, named a, b, c..."""

    def build(*rows):
        index = empty_index(2)
        index.add(
            [{"id": name, "text": row[0], **dict(*row[2:])} for name, row in zip(NAMES, rows, strict=False)],
            vectors=[[row[1], math.sqrt(1 - row[1] ** 2)] for row in rows],
        )
        return index

    return build
