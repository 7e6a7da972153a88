"""The OpenAPI document, made from the table of endpoints."""

from collections.abc import Sequence
from typing import Any

import msgspec

import bothways
from bothways.server.endpoints import Endpoint
from bothways.server.exchange import types_of
from bothways.server.messages import Problem

_PROBLEMS = {
    "4XX": "The request is wrong or not allowed. `field` says where.",
    "503": "The server is overloaded, or its index is not available. Try again.",
}


def openapi(endpoints: Sequence[Endpoint], has_token: bool) -> dict[str, Any]:
    types = [Problem, *(kind for endpoint in endpoints for kind in types_of(endpoint))]
    references, schemas = msgspec.json.schema_components(types, ref_template="#/components/schemas/{name}")
    content = {kind: {"application/json": {"schema": schema}} for kind, schema in zip(types, references, strict=True)}
    problems = {status: {"description": text, "content": content[Problem]} for status, text in _PROBLEMS.items()}
    paths: dict[str, dict[str, Any]] = {}
    for endpoint in endpoints:
        request, response = types_of(endpoint)
        operation = paths.setdefault(endpoint.path, {})[endpoint.method.lower()] = {
            "operationId": endpoint.handler.__name__,
            "summary": endpoint.handler.__doc__,
            "responses": {"200": {"description": "Done.", "content": content[response]}, **problems},
            "security": [{"token": []}] if has_token and not endpoint.is_public else [],
        }
        if endpoint.method == "GET":
            fields = schemas[request.__name__]
            operation["parameters"] = [
                {"name": name, "in": "query", "required": name in fields["required"], "schema": schema}
                for name, schema in fields["properties"].items()
            ]
        else:
            operation["requestBody"] = {"required": True, "content": content[request]}
    return {
        "openapi": "3.1.0",
        "info": {"title": "bothways", "version": bothways.__version__, "description": "Hybrid search over one index."},
        "paths": paths,
        "components": {"schemas": schemas, "securitySchemes": {"token": {"type": "http", "scheme": "bearer"}}},
    }
