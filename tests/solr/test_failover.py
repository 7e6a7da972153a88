"""Kill a node. This runs only on a cluster that scripts/solr_cluster.py has started, and starts the node again."""

import os
import runpy
import signal
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from solr_cluster import client_for, cluster_url
from solr_corpus import documents, encode

from bothways import Index, StorageError

VICTIM = 2  # the other node embeds ZooKeeper


@pytest.fixture
def cluster():
    url, given = cluster_url(), [os.environ.get(f"BOTHWAYS_SOLR_{name}") for name in ("ENV", "DATA", "PORT")]
    script = runpy.run_path(Path(__file__).parents[2] / "scripts" / "solr_cluster.py")
    ours = all(given) and script["Cluster"](Path(given[0]), Path(given[1]), int(given[2]), "1g")
    if not ours or ours.variables()["BOTHWAYS_TEST_SOLR"] != url or not ours.pid(VICTIM):
        pytest.skip("kills a node, so it needs a cluster from scripts/solr_cluster.py, with the variables it prints")
    return ours


def replicas(url):
    client = client_for(url)
    collection = client.admin("collections", action="CLUSTERSTATUS")["cluster"]["collections"][
        client.address.collection
    ]
    return [replica for shard in collection["shards"].values() for replica in shard["replicas"].values()]


def test_killing_a_node_loses_no_write_and_fails_no_search(cluster, solr_location):
    url, lone_url = solr_location(shards=3, replicas=2), solr_location(replicas=1)
    port, finished, acknowledged = f":{cluster.ports[VICTIM]}_", threading.Event(), []
    with (
        Index(url, encoder=encode, passage_tokens=24, timeout=180) as index,
        Index(lone_url, encoder=None, timeout=2) as lone,
        ThreadPoolExecutor(1) as pool,
    ):
        index.add(documents(50))
        lone.add(documents(50))
        assert any(port in replica["node_name"] for replica in replicas(lone_url))

        def search():
            searches = 0
            while not finished.wait(0.3):
                assert len(index.search("bamp bark", where={"year": {"$gt": 0}})) == 10
                searches += 1
            return searches

        searching = pool.submit(search)
        try:
            for number in range(8):
                if number == 3:
                    threading.Timer(0.02, os.kill, [cluster.pid(VICTIM), signal.SIGKILL]).start()
                acknowledged += index.add([{"id": f"{number}-{n}", "text": "dump", "late": True} for n in range(10)])
            assert [document.id for document in index.documents({"late": True})] == acknowledged
            with pytest.raises(StorageError):  # it has lost a shard
                lone.search("bamp")
            cluster.start()
            deadline = time.monotonic() + 180
            while any(replica["state"] != "active" for replica in replicas(url) + replicas(lone_url)):
                assert time.monotonic() < deadline
                time.sleep(1)
        finally:
            finished.set()
            cluster.start()
        assert searching.result() > 0
        assert {index.count({"late": True}) for _ in range(10)} == {len(acknowledged)}
        assert len(lone) == 50
