import json
import shutil

import httpx
import pytest
from starlette.applications import Starlette
from starlette.routing import Mount

from bothways import RRF, Index, InputError
from bothways.server import create_app, limits, running

QUERY = "how much will it cost to fix E-4012"
JSON = {"content-type": "application/json"}


def as_json(hits):
    return json.loads(json.dumps([hit.to_dict() for hit in hits]))


def without_titles(hits):
    return [{name: value for name, value in hit.items() if name != "title_highlights"} for hit in hits]


def post(client, path, **body):
    response = client.post(f"/api/{path}", json=body)
    assert response.status_code == 200, response.text
    return response.json()


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"mode": "keyword", "k": 2, "offset": 1, "fuzzy": False},
        {"where": {"year": {"$gte": 2022}}, "weights": [1, 3], "fusion": "minmax", "depth": 7, "exact": True},
        {"rerank": True, "k": 3},
        {"passages": True, "context": 1, "diversity": 0.5, "min_relevance": 0.1},
    ],
)
def test_search_gives_what_the_library_does(api, corpus, options):
    hits = post(api, "search", query=QUERY, highlights=True, **options)["hits"]
    assert hits
    assert without_titles(hits) == as_json(corpus.search(QUERY, **options))


def test_the_other_searches_give_what_the_library_does(api, corpus):
    fused = post(api, "search", query=QUERY, fusion="rrf", rrf_k=5, highlights=True)["hits"]
    assert without_titles(fused) == as_json(corpus.search(QUERY, fusion=RRF(5)))
    batch = post(api, "search/batch", queries=[QUERY, "", "Lucene"], highlights=True)["results"]
    assert list(map(without_titles, batch)) == list(map(as_json, corpus.search_many([QUERY, "", "Lucene"])))
    assert without_titles(post(api, "similar", id="git", highlights=True)["hits"]) == as_json(corpus.similar("git"))
    for name, hits in post(api, "compare", query=QUERY, k=3, highlights=True).items():
        assert without_titles(hits) == as_json(getattr(corpus.compare(QUERY), name))
    explanation = corpus.explain(QUERY, "e4012-meaning").to_dict()
    assert post(api, "explain", query=QUERY, id="e4012-meaning") == json.loads(json.dumps(explanation))
    assert api.get("/api/search", params={"query": QUERY, "k": 2}).json() == post(api, "search", query=QUERY, k=2)


def test_highlights_are_in_code_points_and_only_on_request(served):
    client = served([{"title": "🙂 Otter", "text": "🙂🙂 an otter"}])
    [hit] = post(client, "search", query="otters", highlights=True)["hits"]
    assert (hit["highlights"], hit["title_highlights"]) == ([[6, 11]], [[2, 7]])
    assert "highlights" not in post(client, "search", query="otters")["hits"][0]


def test_browsing_pages_join_up_even_when_cut_short(api, corpus, monkeypatch):
    monkeypatch.setattr(limits, "PAGE_CHARACTERS", 500)
    ids, offset = [], 0
    while offset is not None:
        page = post(api, "browse", order_by="-year", offset=offset)
        assert len(page["documents"]) < 6
        ids, offset = ids + [document["id"] for document in page["documents"]], page["next_offset"]
    assert ids == [document.id for document in corpus.documents(order_by="-year")]


def test_facets_and_parts_of_a_document(api, corpus):
    counts = corpus.facets("topic")
    top = [{"value": value, "count": count} for value, count in list(counts.items())[:2]]
    assert post(api, "facets", field="topic", limit=2) == {"values": top, "total": len(counts)}
    part, text = api.get("/api/document?id=git&start=4&characters=9").json(), corpus.get("git").text
    assert (part["text"], part["length"]) == (text[4:13], len(text))


@pytest.mark.parametrize("id", ["a/b/../c.md#x", "..", "/", "100% ü+&?=", "two\nlines", " ", 7])
def test_any_id_can_be_added_read_changed_and_deleted(served, id):
    client = served(["another"], writable=True)
    assert post(client, "add", documents=[{"id": id, "text": "otter", "n": 1}]) == {"ids": [str(id)]}
    assert post(client, "update", where={"n": 1}, metadata={"m": [2]}) == {"count": 1}
    assert client.get("/api/document", params={"id": id}).json()["metadata"] == {"n": 1, "m": [2]}
    assert post(client, "delete", ids=[id]) == {"count": 1}
    assert client.get("/api/document", params={"id": id}).status_code == 404


def test_an_index_with_its_own_vectors(served):
    with Index(encoder=None) as index:
        client = served(index, writable=True)
        post(client, "add", documents=[{"id": "x", "text": "a"}, {"id": "y", "text": "b"}], vectors=[[1, 0], [0, 1]])
        assert post(client, "search", query="c", vector=[0, 2])["hits"][0]["id"] == "y"
        for path, body, field in [
            ("search", {"query": "c"}, "vector"),
            ("search", {"query": "c", "vector": [1, 2, 3]}, "vector"),
            ("search", {"query": "c", "vector": [0, 0]}, "vector"),
            ("search/batch", {"queries": ["c"], "vectors": []}, "vectors"),
            ("add", {"documents": ["c"]}, "vectors"),
        ]:
            assert client.post(f"/api/{path}", json=body).json()["field"] == field


def test_a_bad_request_gets_a_4xx_that_names_the_field(served):
    client = served([{"id": "a", "text": "otter"}], writable=True)
    deep = '{"$not":' * 400 + '{"a":1}' + "}" * 400
    for path, body, status, field in [
        ("search", "{}", 422, "query"),
        ("search", '{"query": 5}', 422, "query"),
        ("search", '{"query": "a", "k": 1001}', 422, "k"),
        ("search", '{"query": "a", "top_k": 3}', 422, "top_k"),
        ("search", '{"query": "a", "weights": [1, -1]}', 422, "weights[1]"),
        ("search", '{"query": "a", "weights": [0, 0]}', 422, "weights"),
        ("search", '{"query": "a", "weights": [NaN, 1]}', 422, "weights[0]"),
        ("search", '{"query": "a", "where": {"n": 1e999}}', 422, "where"),
        ("search", '{"query": "a", "where": {"vector": {"$near": 1}}}', 422, "where"),
        ("search", '{"query": "a", "where": ' + deep + "}", 422, "where"),
        ("search", '{"query": "a", "mode": "semantic"}', 422, "mode"),
        ("search", '{"query": "otter", "diversity": 1}', 422, "diversity"),
        ("search", '{"query": "a", "rerank": true}', 422, "rerank"),
        ("search", '{"query": "a", "rerank": "some/model"}', 422, "rerank"),
        ("search", '{"query": "a", "encoder": "some/model"}', 422, "encoder"),
        ("search", '{"query": "half \\ud83d of one"}', 422, "query"),
        ("search", '{"query": "a", "where": {"a": ' + "[" * 100_000, 400, "body"),
        ("search", b'{"query": "\xff"}', 400, "body"),
        ("search", "", 400, "body"),
        ("search", "[]", 422, "body"),
        ("search/batch", json.dumps({"queries": ["a"] * 101, "k": 1000}), 422, "queries"),
        ("explain", '{"query": "a", "id": "b"}', 404, "id"),
        ("similar", '{"id": "b"}', 404, "id"),
        ("add", '{"documents": ["fine", {"body": "no text"}]}', 422, "documents"),
        ("add", '{"documents": [{"text": "a", "price": NaN}]}', 422, "documents[0].price"),
        ("update", '{"ids": ["a"], "metadata": ' + deep + "}", 422, "metadata"),
        ("delete", "{}", 422, "ids"),
        ("delete", '{"where": {}}', 422, "ids"),
    ]:
        response = client.post(f"/api/{path}", content=body, headers=JSON)
        assert (response.status_code, response.json()["field"]) == (status, field), response.text
    assert client.get("/api/search?query=a&k=many").json()["field"] == "k"
    assert client.get("/api/info").json()["documents"] == 1


def test_unknown_routes_answer_in_json(api):
    assert api.get("/api/nothing").json()["error"].startswith("Not Found")
    response = api.get("/api/compare")
    assert (response.status_code, response.headers["allow"], response.json()["field"]) == (405, "POST", None)


def test_writes_are_off_unless_asked_for(api, corpus):
    for path, body in (
        ("add", {"documents": ["a"]}),
        ("update", {"ids": ["git"], "metadata": {}}),
        ("delete", {"ids": ["git"]}),
    ):
        assert api.post(f"/api/{path}", json=body).status_code == 403
    with Index(corpus.location, read_only=True) as reader, pytest.raises(InputError, match="read_only"):
        create_app(reader, writable=True)


def test_no_answer_names_the_index_folder(served, tmp_path, caplog):
    with Index(tmp_path / "private", encoder=None) as index:
        client = served(index)
        assert "private" not in client.get("/api/info").text
    shutil.rmtree(tmp_path / "private")
    response = client.get("/api/search?query=a")
    assert response.status_code == 503
    assert "private" not in response.text
    assert "private" in caplog.text


def test_metrics_count_by_path_and_status(served):
    client = served(["otter"])
    for url in "/api/search?query=a", "/api/search?query=b", "/api/search", "/made-up":
        client.get(url)
    rows = client.get("/api/metrics").json()["requests"]
    assert [(row["path"], row["status"], row["count"]) for row in rows] == [
        ("/api/search", 200, 2),
        ("/api/search", 422, 1),
    ]
    assert 'bothways_request_seconds_bucket{path="/api/search",status="200",le="+Inf"} 2' in client.get("/metrics").text


def test_it_can_be_mounted_in_another_app(corpus):
    token = "sixteen-characters"
    with running(Starlette(routes=[Mount("/find", create_app(corpus, token=token))])) as url:
        assert httpx.get(f"{url}/find/static/main.js").status_code == 200
        assert httpx.get(f"{url}/find/api/info").status_code == 401
        assert httpx.get(f"{url}/find/api/info", headers={"authorization": f"Bearer {token}"}).json()["encodes"]
