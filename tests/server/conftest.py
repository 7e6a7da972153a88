import json
from contextlib import ExitStack
from pathlib import Path

import httpx
import pytest

from bothways import Index
from bothways.server import create_app, running

CORPUS = Path(__file__).parents[2] / "examples" / "corpus.jsonl"


@pytest.fixture(scope="session")
def example_documents():
    return [json.loads(line) for line in CORPUS.read_text("utf-8").splitlines()]


@pytest.fixture(scope="session")
def corpus(example_documents):
    with Index() as index:
        index.add(example_documents)
        yield index


@pytest.fixture(scope="session")
def api(corpus):
    """A client of a read-only server with the real models."""
    with (
        running(create_app(corpus, rerank=True)) as url,
        httpx.Client(base_url=url, timeout=60, trust_env=False) as client,
    ):
        yield client


@pytest.fixture
def served():
    """Start a server for an index, or for a keyword index of some documents, and give its client."""
    with ExitStack() as stack:

        def start(index=(), **options):
            if not isinstance(index, Index):
                documents, index = index, stack.enter_context(Index(encoder=None))
                index.add(documents)
            url = stack.enter_context(running(create_app(index, **options)))
            return stack.enter_context(httpx.Client(base_url=url, timeout=60, trust_env=False))

        yield start
