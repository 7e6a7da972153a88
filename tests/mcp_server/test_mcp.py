import asyncio
import json
import os
import subprocess
import sys
from concurrent.futures import Future

import pytest
from mcp import Client, StdioServerParameters

import bothways.mcp
from bothways import Index
from bothways.mcp import create_server

LONG = "".join(f"Line {number} is about 🙂 nothing. " for number in range(900)) + "The otter sleeps."
COMMAND = [sys.executable, "-m", "bothways", "mcp"]


@pytest.fixture(scope="module")
def index():
    with Index(encoder=None) as index:
        index.add([{"id": "notes/long.md", "title": "Long", "text": LONG, "blob": "x" * 9000, "year": 2020}])
        index.add([{"id": 7, "text": "An otter swims.", "year": 2024}])
        yield index


def call(server, *calls):
    async def session():
        async with Client(server) as client:
            return [await client.call_tool(name, arguments) for name, arguments in calls]

    return asyncio.run(session())


def test_the_real_client_searches_and_fetches_files_over_stdio(tmp_path):
    (notes := tmp_path / "notes").mkdir()
    (notes / "boiler.md").write_text("# Boiler\n\nBleed the radiators in autumn.")
    arguments = [*COMMAND[1:], str(notes), "--encoder", "none", "--about", "house notes"]
    environment = os.environ | {"BOTHWAYS_CACHE": str(tmp_path / "cache")}

    async def session():
        async with Client(StdioServerParameters(command=sys.executable, args=arguments, env=environment)) as client:
            tools = (await client.list_tools()).tools
            assert {tool.name: tool.annotations.read_only_hint for tool in tools} == {"search": True, "fetch": True}
            assert "house notes" in tools[0].description
            for _ in range(5):  # a first run compiles the kernels
                if not (found := await client.call_tool("search", {"query": "radiator"})).is_error:
                    break
            [result] = found.structured_content["results"]
            page = await client.call_tool("fetch", {"id": result["id"]})
            assert "Bleed the radiators" in page.structured_content["text"]
            (other := tmp_path / "unlisted.md").write_text("not in the index")
            assert (await client.call_tool("fetch", {"id": str(other)})).is_error

    asyncio.run(session())


def test_stdout_carries_only_the_protocol(index):
    hello = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}}
    mistyped = {"name": "search", "arguments": {"query": "otter", "where": {"yaer": 2020}}}
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([*COMMAND, index.location], **pipes) as process:
        for message in (
            {"id": 1, "method": "initialize", "params": hello},
            {"method": "notifications/initialized"},
            {"id": 2, "method": "tools/call", "params": mistyped},
        ):
            print(json.dumps({"jsonrpc": "2.0", **message}), file=process.stdin, flush=True)
            if "id" in message:
                assert json.loads(process.stdout.readline())["id"] == message["id"]
        assert (process.communicate(timeout=60)[0], process.returncode) == ("", 0)


def test_a_missing_target_is_a_mistake_on_stderr(tmp_path):
    done = subprocess.run([*COMMAND, str(tmp_path / "none")], capture_output=True, text=True, input="")
    assert (done.returncode, done.stdout) == (2, "")
    assert "no file or folder" in done.stderr


def test_a_result_leads_to_its_place_in_the_document(index):
    server = create_server(index)
    [found] = call(server, ("search", {"query": "otter", "where": {"year": 2020}}))
    [result] = found.structured_content["results"]
    assert (result["metadata"], result["omitted_metadata"]) == ({"year": 2020}, 1)
    page, small = call(server, ("fetch", {"id": result["id"], "start": result["start"]}), ("fetch", {"id": 7}))
    assert page.structured_content["text"] == result["text"]
    assert small.structured_content["text"] == "An otter swims."


def test_pages_join_up(index):
    server, pages, start = create_server(index), [], 0
    while start is not None:
        page = call(server, ("fetch", {"id": "notes/long.md", "start": start}))[0].structured_content
        pages, start = [*pages, page["text"]], page["next_start"]
    assert len(pages) == 3
    assert "".join(pages) == LONG


def test_mistakes_are_tool_errors_that_say_what_to_change(index):
    mistakes = {
        "unknown operator": ("search", {"query": "a", "where": {"year": {"$near": 1}}}),
        "less than or equal to 50": ("search", {"query": "a", "k": 500}),
        "needs vectors": ("search", {"query": "a", "mode": "semantic"}),
        "no document with the id": ("fetch", {"id": "other"}),
        "only 15 characters": ("fetch", {"id": "7", "start": 99}),
    }
    for expected, result in zip(mistakes, call(create_server(index), *mistakes.values()), strict=True):
        assert result.is_error
        assert expected in result.content[0].text


def test_tools_say_so_while_the_index_is_still_opening(index, monkeypatch):
    monkeypatch.setattr(bothways.mcp, "WAITING_SECONDS", 0)
    server = create_server(opening := Future())
    assert "still being indexed" in call(server, ("search", {"query": "otter"}))[0].content[0].text
    opening.set_result(index)
    assert len(call(server, ("search", {"query": "otter"}))[0].structured_content["results"]) == 2
