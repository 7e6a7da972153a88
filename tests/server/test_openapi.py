"""Requests made up from the OpenAPI document, valid and not, must get answers that it describes, and never a 5xx."""

import os
import subprocess
import sys

import pytest
import schemathesis

from bothways import Index

EXAMPLES = os.environ.get("BOTHWAYS_FUZZ_EXAMPLES", "15")
CHECKS = "not_a_server_error,status_code_conformance,content_type_conformance,response_schema_conformance"


def letter_counts(texts):
    return [[1.0, text.count("e"), text.count("a")] for text in texts]


def test_the_document_is_valid(api):
    schemathesis.openapi.from_dict(api.get("/openapi.json").json()).validate()


@pytest.mark.filterwarnings("ignore:No document has the field")
def test_no_request_gets_a_server_error(served, example_documents, tmp_path):
    with Index(encoder=letter_counts) as index:
        index.add([{**document, "id": number} for number, document in enumerate(example_documents)])
        client = served(index, writable=True, rerank=lambda query, texts: list(map(len, texts)))
        command = [sys.executable, "-m", "schemathesis.cli", "run", f"{client.base_url}/openapi.json"]
        options = [
            "--checks",
            CHECKS,
            "--max-examples",
            EXAMPLES,
            "--seed",
            "1",
            "--phases",
            "examples,coverage,fuzzing",
        ]
        done = subprocess.run([*command, *options], cwd=tmp_path, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr
        rows = client.get("/api/metrics").json()["requests"]
        assert {row["path"] for row in rows if row["status"] == 200} >= {"/api/search", "/api/compare", "/api/add"}
