"""Fusion, reranking and relevance: pure functions on small arrays."""
