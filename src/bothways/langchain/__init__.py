"""Retrievers, a vector store and models for LangChain. See docs/switching.md."""

from bothways.errors import needs_extra

with needs_extra("langchain", "bothways.langchain"):
    import langchain_core  # noqa: F401

from bothways.langchain.bm25 import BM25Retriever
from bothways.langchain.ensemble import EnsembleRetriever
from bothways.langchain.hybrid import BothwaysRetriever
from bothways.langchain.models import BothwaysCrossEncoder, BothwaysEmbeddings, BothwaysReranker
from bothways.langchain.vector_store import BothwaysVectorStore

__all__ = [
    "BM25Retriever",
    "BothwaysCrossEncoder",
    "BothwaysEmbeddings",
    "BothwaysReranker",
    "BothwaysRetriever",
    "BothwaysVectorStore",
    "EnsembleRetriever",
]
