import asyncio

import httpx
import pytest

from bothways import InputError
from bothways.server import create_app

TOKEN = "sixteen-characters"
BEARER = {"authorization": f"Bearer {TOKEN}"}


@pytest.mark.parametrize("host", ["localhost", "LOCALHOST.:80", "127.0.0.1:1", "[::1]:8000", "notes.localhost"])
def test_loopback_names_are_served(api, host):
    assert api.get("/api/info", headers={"host": host}).status_code == 200


@pytest.mark.parametrize(
    "host", ["other.example", "localhost.example", "127.0.0.1.example", "localhost@a.example", "192.0.2.1", "[", ""]
)
def test_other_names_are_refused_on_every_path(api, host):
    for path in "/", "/api/info", "/api/health":
        response = api.get(path, headers={"host": host})
        assert (response.status_code, response.json()["field"]) == (403, "Host")


def test_another_sites_page_can_neither_read_nor_write(served):
    client = served([{"id": "a", "text": "otter"}], writable=True)
    for headers in (
        {"origin": "https://other.example"},
        {"origin": "null"},
        {"origin": "http://127.0.0.1:1"},
        {"sec-fetch-site": "cross-site"},
        {"sec-fetch-site": "same-site"},
    ):
        assert client.get("/api/search?query=otter", headers=headers).status_code == 403
        assert client.post("/api/delete", json={"ids": ["a"]}, headers=headers).status_code == 403
    for kind in "text/plain", "application/x-www-form-urlencoded", "text/plain; application/json":
        assert client.post("/api/delete", content='{"ids": ["a"]}', headers={"content-type": kind}).status_code == 415
    assert client.get("/api/document?id=a", headers={"origin": str(client.base_url)}).status_code == 200
    assert client.get("/?q=a", headers={"sec-fetch-site": "cross-site"}).status_code == 200  # a link to the page


def test_an_allowed_origin_gets_cors(served):
    client = served(origins=["https://app.example/"], token=TOKEN)
    asking = {"access-control-request-method": "POST", "access-control-request-headers": "authorization,content-type"}
    for origin, is_allowed in ("https://app.example", True), ("http://app.example", False):
        assert client.options("/api/search", headers={"origin": origin, **asking}).is_success == is_allowed
        response = client.get("/api/info", headers={"origin": origin, **BEARER})
        assert (response.is_success, "access-control-allow-origin" in response.headers) == (is_allowed, is_allowed)


def test_a_token_guards_all_that_tells_of_the_index(served):
    client = served(["otter"], token=TOKEN, hosts=["search.example"], writable=True)
    operations = [
        (method, path) for path, item in client.get("/openapi.json").json()["paths"].items() for method in item
    ]
    for method, path in [*operations, ("get", "/metrics")]:
        assert client.request(method, path).status_code == (200 if path == "/api/health" else 401)
    for wrong in "", "Bearer", f"Bearer {TOKEN}x", f"Basic {TOKEN}", "Bearer é".encode():
        assert client.get("/api/info", headers={"authorization": wrong}).status_code == 401
    assert client.get(f"/api/info?token={TOKEN}").status_code == 401
    for host, status in ("search.example", 200), ("192.0.2.1:8000", 200), ("other.example", 403):
        assert client.get("/api/info", headers={"host": host, **BEARER}).status_code == status
    assert client.get("/api/info", headers={"origin": "https://search.example", **BEARER}).status_code == 200


def test_other_machines_need_a_token_whoever_runs_the_app(corpus, api):
    async def status(token):
        in_process = httpx.ASGITransport(create_app(corpus, token=token), client=("192.0.2.1", 1))
        async with httpx.AsyncClient(transport=in_process, base_url="http://localhost") as client:
            return (await client.get("/api/info", headers=BEARER)).status_code

    assert (asyncio.run(status(None)), asyncio.run(status(TOKEN))) == (403, 200)
    assert api.get("/api/info", headers={"x-forwarded-for": "192.0.2.1"}).status_code == 403


@pytest.mark.parametrize(
    "options",
    [{"token": ""}, {"token": "short"}, {"hosts": ["a.example"]}, {"hosts": ["*"], "token": TOKEN}, {"origins": ["*"]}],
)
def test_unsafe_options_are_refused(corpus, options):
    with pytest.raises(InputError):
        create_app(corpus, **options)
