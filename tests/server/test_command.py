import os
import re
import shlex
import shutil
import signal
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import httpx
import pytest

from bothways import InputError
from bothways.cli import command_parser, main
from bothways.cli.commands.serve import checked_access
from bothways.server import listen

TOKEN = "sixteen-characters"
DOCS = Path(__file__).parents[2] / "docs" / "server.md"


@pytest.fixture(autouse=True)
def no_token(monkeypatch):
    monkeypatch.delenv("BOTHWAYS_TOKEN", raising=False)


@contextmanager
def command(*arguments, **environment):
    line = [sys.executable, "-m", "bothways", "serve", *map(str, arguments), "--port", "0"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    with subprocess.Popen(line, env=os.environ | environment, **pipes) as process:
        try:
            yield process, next(line for line in process.stdout if line.startswith("Serving")).split()[-1]
        finally:
            process.kill()


def test_it_serves_files_follows_them_and_stops_cleanly(tmp_path):
    (notes := tmp_path / "notes").mkdir()
    (notes / "old.md").write_text("otter")
    options = "--encoder", "none", "--refresh", 0.1
    with command(notes, *options, BOTHWAYS_CACHE=str(tmp_path / "cache"), BOTHWAYS_TOKEN=TOKEN) as (process, url):

        def found():
            response = httpx.get(f"{url}/api/search?query=otter", headers={"authorization": f"Bearer {TOKEN}"})
            return [Path(hit["metadata"]["path"]).name for hit in response.json()["hits"]]

        assert url.startswith("http://127.0.0.1:")
        assert httpx.get(f"{url}/api/info").status_code == 401
        assert found() == ["old.md"]
        (notes / "old.md").rename(notes / "new.md")
        assert any(time.sleep(0.1) or found() == ["new.md"] for _ in range(200))
        process.send_signal(signal.SIGINT)
        assert (process.wait(30), process.stdout.read()) == (0, "")


def access(*options):
    arguments = command_parser("serve").parse_args(["notes", *map(str, options)])
    return checked_access(arguments)


@pytest.mark.parametrize("host", ["0.0.0.0", "::", "", "192.0.2.1", "search.example"])
def test_any_other_address_needs_a_token(host, tmp_path):
    with pytest.raises(InputError, match="needs a token"):
        access("--host", host)
    (tmp_path / "token").write_text(f"{TOKEN}\n")
    assert access("--host", host, "--token-file", tmp_path / "token")[0] == TOKEN


def test_mistakes_are_one_line(tmp_path, capsys):
    with listen(port=0) as taken:
        for options, expected in [
            (["--write"], "--write needs an index"),
            (["--port", str(taken.getsockname()[1])], "Cannot listen"),
            (["--port", "70000"], "port must be"),
            (["--allow-host", "search.example"], "needs a token"),
        ]:
            assert main(["serve", str(tmp_path), *options]) == 2
            [line] = capsys.readouterr().err.splitlines()
            assert expected in line


@pytest.mark.skipif(not shutil.which("curl"), reason="curl is not on PATH")
def test_the_docs_curl_examples_find_something(api):
    lines = re.findall(r"^curl .*", DOCS.read_text("utf-8").replace("\\\n", ""), re.MULTILINE)
    assert lines
    for line in lines:
        words = shlex.split(line.replace("http://127.0.0.1:8000", str(api.base_url)))
        assert b'{"hits":[{"id":' in subprocess.run(words, capture_output=True, check=True).stdout
