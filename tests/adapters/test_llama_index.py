import datetime
import threading

import pytest
from llama_index.core import Document, MockEmbedding, VectorStoreIndex
from llama_index.core.llms import MockLLM
from llama_index.core.retrievers import QueryFusionRetriever
from llama_index.core.schema import IndexNode, NodeRelationship, QueryBundle, TextNode
from llama_index.core.vector_stores import MetadataFilter, MetadataFilters

from bothways import Index, InputError, check
from bothways.llama_index import BM25Retriever, BothwaysRetriever

NODES = [
    TextNode(id_="head", text="A migraine throbs on one side.", metadata={"year": 2020, "tags": ["x", "y"]}),
    TextNode(id_="bread", text="Bread rises on one side.", metadata={"year": 2024, "title": "Baking", "tags": ["y"]}),
    TextNode(id_="cat", text="Cats sleep on one side.", metadata={"pin": "hush"}, excluded_embed_metadata_keys=["pin"]),
]


def ids(found):
    return [each.node_id for each in found]


def where(key, operator, value=None):
    return MetadataFilter(key=key, operator=operator, value=value)


def test_hybrid_results_are_the_indexs_with_the_nodes_as_given():
    retriever = BothwaysRetriever(NODES, similarity_top_k=3, fusion="zscore")
    found, hits = retriever.retrieve("headache"), retriever.index.search("headache", fusion="zscore")
    assert [(each.node_id, each.score) for each in found] == [(hit.id, hit.score) for hit in hits]
    assert found[0].node == NODES[0]
    found[0].node.set_content("changed")
    found[0].node.metadata.clear()
    assert retriever.retrieve("headache")[0].node == NODES[0]
    assert NODES[0].metadata


def test_bm25_searches_the_metadata_that_llamaindex_would_and_never_pads():
    retriever = BM25Retriever.from_defaults(nodes=NODES, similarity_top_k=3, language="en")
    assert ids(retriever.retrieve("baked")) == ["bread"]
    assert retriever.retrieve("hush") == BM25Retriever([]).retrieve("cat") == []
    unstemmed = BM25Retriever.from_defaults(nodes=NODES, skip_stemming=True)
    assert (ids(unstemmed.retrieve("cats")), ids(unstemmed.retrieve("cat"))) == (["cat"], [])
    assert ids(BM25Retriever(NODES, token_pattern=r"[a-z]+").retrieve("cat")) == ["cat"]


def test_the_tutorials_fusion_runs():
    index = VectorStoreIndex(NODES, embed_model=MockEmbedding(embed_dim=4))
    for source in ({"docstore": index.docstore}, {"index": index}):
        members = [index.as_retriever(similarity_top_k=3), BM25Retriever.from_defaults(**source, similarity_top_k=2)]
        fusion = QueryFusionRetriever(members, llm=MockLLM(), num_queries=1, mode="reciprocal_rerank", use_async=False)
        assert ids(fusion.retrieve("sleeping cat"))[0] == "cat"
        assert len(QueryFusionRetriever(members, llm=MockLLM(), num_queries=1, similarity_top_k=9).retrieve("cat")) == 3


def test_nodes_survive_a_folder():
    source = Document(text="The whole of it", metadata={"day": datetime.date(2020, 1, 2), "id": (1, 2)})
    part = TextNode(text=" The whole\n", metadata=source.metadata, start_char_idx=0, excluded_llm_metadata_keys=["id"])
    part.relationships[NodeRelationship.SOURCE] = source.as_related_node_info()
    part.relationships[NodeRelationship.CHILD] = [NODES[0].as_related_node_info()]
    nodes = [source, part, IndexNode(text="whole", index_id="other")]
    BM25Retriever(nodes, similarity_top_k=3).persist("saved")
    found = {each.node_id: each.node for each in BM25Retriever.from_persist_dir("saved").retrieve("whole")}
    for node in nodes:
        assert type(found[node.node_id]) is type(node)
        assert vars(found[node.node_id]) == vars(node)
    assert check("saved").ok
    with pytest.raises(InputError, match="no index"):
        BM25Retriever.from_persist_dir("absent")


def test_an_index_that_was_filled_directly():
    index = Index(encoder=None, passage_tokens=8)
    index.add([{"id": "a", "title": "Cats", "text": "They purr at night. They also purr by day.", "year": 2020}])
    (found,) = BothwaysRetriever(index).retrieve("purr")
    assert (found.node_id, found.text, found.metadata) == ("a", index.get("a").text, {"title": "Cats", "year": 2020})
    assert len(BothwaysRetriever(index, passages=True).retrieve("purr")) == 2


def test_an_embed_model_and_ready_embeddings_are_used():
    nodes = [TextNode(id_="ready", text="one", embedding=[1.0, -1.0]), TextNode(id_="computed", text="two")]
    retriever = BothwaysRetriever(nodes, embed_model=MockEmbedding(embed_dim=2), mode="semantic")
    assert ids(retriever.retrieve("any")) == ["computed", "ready"]
    assert ids(retriever.retrieve(QueryBundle("any", embedding=[1.0, -1.0]))) == ["ready", "computed"]


@pytest.mark.parametrize(
    ("filters", "condition", "expected"),
    [
        ([], "or", {"head", "bread", "cat"}),
        ([where("year", ">", 2020)], "and", {"bread"}),
        ([where("year", "!=", 2020)], "and", {"bread", "cat"}),
        ([where("year", "in", [2020]), where("pin", "==", "hush")], "or", {"head", "cat"}),
        ([where("year", "==", 2020), where("pin", "==", "hush")], "not", {"bread"}),
        ([where("tags", "any", ["x", "z"])], "and", {"head"}),
        ([where("tags", "all", ["x", "y"])], "and", {"head"}),
        ([where("title", "is_empty")], "and", {"head", "cat"}),
        ([where("id", "==", "cat")], "and", set()),
        (
            [where("tags", "contains", "y"), MetadataFilters(filters=[where("title", "text_match", "aki")])],
            "and",
            {"bread"},
        ),
    ],
)
def test_filters(filters, condition, expected):
    chosen = MetadataFilters(filters=filters, condition=condition)
    retriever = BM25Retriever(NODES, similarity_top_k=max(len(expected), 1), filters=chosen)
    assert set(ids(retriever.retrieve("side"))) == expected


async def test_aretrieve_leaves_the_event_loop_free():
    threads = set()
    retriever = BM25Retriever(NODES, boost=lambda hit: threads.add(threading.current_thread()) or 1)
    assert ids(await retriever.aretrieve("cats")) == ["cat"]
    assert threads
    assert threading.current_thread() not in threads
