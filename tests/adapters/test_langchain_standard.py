"""LangChain's own suites."""

import pytest
from langchain_core.documents import Document
from langchain_tests import integration_tests as standard

from bothways.langchain import (
    BM25Retriever,
    BothwaysEmbeddings,
    BothwaysRetriever,
    BothwaysVectorStore,
    EnsembleRetriever,
)

DOCUMENTS = [Document(f"A {animal} needs water") for animal in ("cat", "dog", "horse", "camel", "goat")]


class TestVectorStore(standard.VectorStoreIntegrationTests):
    @pytest.fixture(params=["their embeddings", "a folder", "our encoder"])
    def vectorstore(self, request):
        embedding = None if request.param == "our encoder" else self.get_embeddings()
        return BothwaysVectorStore(embedding, "saved" if request.param == "a folder" else None)


class TestBM25Retriever(standard.RetrieversIntegrationTests):
    retriever_constructor = BM25Retriever
    retriever_constructor_params = {"docs": DOCUMENTS}
    retriever_query_example = "water"


class TestBothwaysRetriever(standard.RetrieversIntegrationTests):
    retriever_constructor = BothwaysRetriever
    retriever_query_example = "thirsty animals"

    @property
    def retriever_constructor_params(self):
        return {"index": BothwaysVectorStore.from_documents(DOCUMENTS).index}


class TestEnsembleRetriever(standard.RetrieversIntegrationTests):
    retriever_constructor = EnsembleRetriever
    retriever_query_example = "water"

    @property
    def retriever_constructor_params(self):
        return {"retrievers": [BM25Retriever(docs=DOCUMENTS), BM25Retriever(docs=DOCUMENTS[::-1])]}


class TestEmbeddings(standard.EmbeddingsIntegrationTests):
    embeddings_class = BothwaysEmbeddings
