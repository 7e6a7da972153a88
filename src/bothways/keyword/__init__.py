"""Postings and the BM25 kernels."""
