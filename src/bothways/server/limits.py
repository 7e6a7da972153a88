"""What one request, and all of them together, may ask of the server."""

HEAD_BYTES = 1 << 20  # the URL and the headers
READ_BODY_BYTES = 8 << 20
WRITE_BODY_BYTES = 64 << 20
HELD_BODY_BYTES = 256 << 20  # of all requests in progress
BODY_SECONDS = 120

HITS = 1_000  # for k, for depth, and for a page of documents or facet values
OFFSET = 10_000
BATCH_QUERIES = 1_000
BATCH_RERANKED_QUERIES = 50
BATCH_HITS = 100_000  # queries times (k + offset)
PAGE_CHARACTERS = 16_000_000  # of text in a page of documents, after which it ends early

WAITING_REQUESTS = 256  # in each lane
WAITING_SECONDS = 30
