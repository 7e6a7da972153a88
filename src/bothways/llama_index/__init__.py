"""Retrievers for LlamaIndex. See docs/switching.md."""

from bothways.errors import needs_extra

with needs_extra("llama-index", "bothways.llama_index"):
    import llama_index.core  # noqa: F401

from bothways.llama_index.retrievers import BM25Retriever, BothwaysRetriever

__all__ = ["BM25Retriever", "BothwaysRetriever"]
