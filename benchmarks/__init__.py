"""Benchmarks against the peers. `python -m benchmarks --help` lists them."""
