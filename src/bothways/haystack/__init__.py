"""A document store and retrievers for Haystack. See docs/switching.md."""

from bothways.errors import needs_extra

with needs_extra("haystack", "bothways.haystack"):
    import haystack  # noqa: F401

from bothways.haystack.document_store import BothwaysDocumentStore
from bothways.haystack.retrievers import BothwaysBM25Retriever, BothwaysEmbeddingRetriever, BothwaysRetriever

__all__ = ["BothwaysBM25Retriever", "BothwaysDocumentStore", "BothwaysEmbeddingRetriever", "BothwaysRetriever"]
