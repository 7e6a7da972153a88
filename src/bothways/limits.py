"""Limits on what callers bring. Past one, a call is refused before it does any work."""

QUERY_CHARACTERS = 20_000
DOCUMENT_CHARACTERS = 50_000_000
TITLE_CHARACTERS = 10_000
ID_CHARACTERS = 4_096
METADATA_BYTES = 4_000_000
METADATA_NESTING = 32
VECTOR_WIDTH = 16_384
HITS = 10_000  # for k, and for depth
TERMS_TIMES_DEPTH = 30_000_000  # a query's memory grows with this product
OFFSET = 1_000_000
CONTEXT_PASSAGES = 100
FILTER_NESTING = 32
FILTER_CONDITIONS = 10_000
FILTER_VALUES = 100_000  # in all of a filter's $in and $nin
