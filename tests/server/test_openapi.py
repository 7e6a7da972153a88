"""Requests made up from the OpenAPI document, valid and not, must get answers that it describes, and never a 5xx."""

import os

import pytest
import schemathesis
from hypothesis import settings

from bothways import Index
from bothways.server import create_app, running

EXAMPLES = int(os.environ.get("BOTHWAYS_FUZZ_EXAMPLES", 15))
CHECKS = ["not_a_server_error", "status_code_conformance", "content_type_conformance", "response_schema_conformance"]


def letter_counts(texts):
    return [[1.0, text.count("e"), text.count("a")] for text in texts]


@pytest.fixture(scope="module")
def described(example_documents):
    with Index(encoder=letter_counts) as index:
        index.add([{**document, "id": number} for number, document in enumerate(example_documents)])
        app = create_app(index, writable=True, rerank=lambda query, texts: list(map(len, texts)))
        with running(app) as url:
            yield schemathesis.openapi.from_url(f"{url}/openapi.json")


schema = schemathesis.pytest.from_fixture("described")


def test_the_document_is_valid(described):
    described.validate()


@schema.parametrize()
@settings(max_examples=EXAMPLES)
@pytest.mark.filterwarnings("ignore:No document has the field")
def test_no_request_gets_a_server_error(case):
    response = case.call()
    case.validate_response(response, checks=[getattr(schemathesis.checks, name) for name in CHECKS])
    if response.status_code == 422:
        assert response.json()["field"] is not None
