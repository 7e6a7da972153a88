"""Writes, by one client and by many at once."""

from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest
from solr_cluster import client_for, drop
from solr_corpus import documents

from bothways import Index, InputError, StorageError
from bothways.backends import StaleViewError, connect
from bothways.backends.solr import delivery, provisioning, writing
from bothways.backends.solr.client import FORM
from bothways.filters.tree import Ids
from bothways.search.options import Options


def test_many_clients_create_fill_and_update_one_collection(solr_location):
    url = solr_location(replicas=2)

    def fill(number):
        with Index(url, encoder=None) as index:
            index.add([{"id": f"{number}-{n}", "text": "word"} for n in range(5)], vectors=[[1, number]] * 5)

    def mark(number):
        with Index(url) as index:
            return index.update(where={"id": {"$exists": True}}, metadata={f"by{number}": True})

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(fill, range(4)))
        assert list(pool.map(mark, range(4))) == [20] * 4
    with Index(url) as index:
        assert [len(document.metadata) for document in index.documents()] == [4] * 20


def test_races_lose_no_write_and_leak_no_text(solr_location):
    with Index(url := solr_location(), encoder=None) as index, Index(url) as other:
        index.add([{"id": id, "text": "old words", "team": "red"} for id in "abc"])
        waiting = [lambda: (other.add({"id": "a", "text": "new words"}), other.delete("b"))]

        def revise(metadata):
            while waiting:
                waiting.pop()()
            return b'{"team":"blue"}'

        assert index._backend.update(Ids(("a", "b", "c")), revise) == 2
        assert [(d.id, d.text, d.metadata) for d in index.documents()] == [
            ("c", "old words", {"team": "blue"}),
            ("a", "new words", {"team": "blue"}),
        ]

        view, options = index._backend.view(), Options(where={"team": "blue"})
        found = view.candidates(index._searcher.request(index._searcher.query(view, "old", options), options, 5))
        other.add({"id": "c", "text": "secret words", "team": "green"})
        with pytest.raises(StaleViewError):
            view.hits(found.keyword.handles.tolist())

        def failing():
            yield from documents(1500)
            raise KeyError("the source broke")

        with pytest.raises(KeyError):
            index.add(failing())
        other.add("a commit shows whatever was sent")
        assert len(index) == 3

        drop(url)
        with pytest.raises(StorageError):
            index.count()


def test_a_search_whose_hit_is_deleted_under_it_runs_again(solr_location):
    with Index(solr_location(), encoder=None) as index:
        index.add([{"id": "a", "text": "word word"}, {"id": "b", "text": "word"}])
        view = index._backend.view()
        hits = view.hits
        view.hits = lambda handles: (index.delete("a"), hits(handles))[1]
        options = Options()
        assert [
            hit.id for hit in index._searcher.page(view, index._searcher.query(view, "word", options), options)
        ] == ["b"]


def test_what_solr_acknowledges_and_drops_is_sent_again(solr_location, monkeypatch):
    monkeypatch.setattr(delivery, "REQUEST_ROWS", 2)
    monkeypatch.setattr(writing, "HELD_BYTES", 1)
    with Index(solr_location(), encoder=None) as index:
        post, dropped = httpx.Client.post, []

        def lossy(pool, url, *, content, **options):
            if b"lossy" in content and not dropped:
                dropped.append(content)
                content = b"[]"
            return post(pool, url, content=content, **options)

        monkeypatch.setattr(httpx.Client, "post", lossy)
        index.add([{"id": id, "text": text} for id, text in zip("abac", ["old", "b", "lossy", "c"], strict=True)])
        assert dropped
        assert [document.text for document in index.documents()] == ["b", "lossy", "c"]


def test_a_collection_that_is_not_ours_is_left_alone(solr_location):
    client = client_for(url := solr_location())
    name, theirs = client.address.collection, {"collection.configName": "_default", "numShards": 1}
    client.admin("collections", action="CREATE", name=name, waitForFinalState="true", **theirs)
    with pytest.raises(InputError, match="did not create"):
        Index(url, encoder=None)
    assert client._change(f"{name}/select", {"q": "*:*"}, b"", FORM)["response"]["numFound"] == 0
    assert provisioning.collection_config(client) == "_default"


def test_nothing_is_created_for_a_reader_or_a_wrong_path(solr_location):
    with pytest.raises(InputError, match="no index"):
        Index(url := solr_location(), read_only=True)
    assert connect(url, 1).stored_settings() is None
    with pytest.raises(InputError, match="no Solr"):
        Index(url.replace("/solr/", "/sorl/"), encoder=None)
