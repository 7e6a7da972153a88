"""Statistics of the whole corpus: live counts of terms, and a summary that is kept for a while."""

import time
from collections.abc import Sequence
from typing import Any

import msgspec
import numpy as np
from numpy.typing import NDArray

from bothways.backends.solr import blocks, encoding
from bothways.backends.solr.blocks import DOCUMENTS, PASSAGES, WITH_SIBLINGS
from bothways.backends.solr.client import Client
from bothways.backends.solr.queries import NOTHING
from bothways.semantic.codes import restore
from bothways.semantic.sample import SAMPLE_SIZE, Sample

SUMMARY_SECONDS = 300
DRIFT = 0.02  # a summary is taken again once the number of passages has changed by this share
TERMS_AT_ONCE = 2000


class Summary:
    """Taking one reads a column of every passage, so searches share it."""

    def __init__(self, client: Client) -> None:
        totals = {"documents": _counting(DOCUMENTS), "siblings": _counting(WITH_SIBLINGS), "terms": "sum(length)"}
        sampling = {"q": PASSAGES, "sort": "lot asc", "rows": SAMPLE_SIZE, "fl": "id,codes"}
        reply = client.read(sampling | {"json.facet": facet_json(totals)})
        self._taken, facets = time.monotonic(), reply["facets"]
        self.passages: int = reply["response"]["numFound"]
        self.mean_length: float = facets.get("terms", 0) / max(self.passages, 1) or 1.0
        self.passages_per_document: float = self.passages / max(count_in(facets, "documents"), 1)
        self.has_siblings = count_in(facets, "siblings") > 0
        codes, scales = blocks.to_codes(reply["response"]["docs"])
        sample, self._vectors = Sample(codes, scales), restore(codes, scales)
        self.centre, self.likeness = sample.centre, sample.likeness

    @property
    def is_fresh(self) -> bool:
        return time.monotonic() - self._taken < SUMMARY_SECONDS

    def fits(self, passages: int, has_siblings: bool) -> bool:
        return has_siblings == self.has_siblings and abs(passages - self.passages) <= DRIFT * self.passages

    def spread(self, vector: NDArray[np.float32]) -> tuple[float, float]:
        """The mean and the standard deviation of the sample's cosines. `Sample.spread` would load the kernels."""
        if not self._vectors.size:
            return 0.0, 0.0
        cosines = np.einsum("ij,j->i", self._vectors, vector)
        return float(cosines.mean()), float(cosines.std())


def _counting(query: str) -> dict[str, Any]:
    """A facet that counts over the whole collection, whatever the request's query and filters."""
    return {"type": "query", "q": "*:*", "domain": {"query": query}}


def facet_json(facets: dict[str, Any]) -> str:
    return msgspec.json.encode(facets | {"processEmpty": True}).decode()


def count_in(facets: dict[str, Any], name: str) -> int:
    return facets.get(name, {}).get("count", 0)


def frequency_facets(terms: Sequence[str], cached: bool = True) -> str:
    """Counts of passages: in all, with siblings, with each term. Unlike Lucene's own, they leave out deleted ones."""
    parser = f"{{!term f=terms cache={str(cached).lower()}}}"
    counts = {f"t{at}": _counting(parser + encoding.term_token(term)) for at, term in enumerate(terms)}
    return facet_json(counts | {"passages": _counting(PASSAGES), "siblings": _counting(WITH_SIBLINGS)})


def frequencies_in(reply: dict[str, Any], terms: Sequence[str]) -> list[int]:
    return [count_in(reply["facets"], f"t{at}") for at in range(len(terms))]


def frequencies(client: Client, terms: Sequence[str]) -> list[int]:
    found = []
    for start in range(0, len(terms), TERMS_AT_ONCE):
        some = terms[start : start + TERMS_AT_ONCE]
        found += frequencies_in(client.read({"q": NOTHING, "json.facet": frequency_facets(some, cached=False)}), some)
    return found


def completions(client: Client, prefix: str, limit: int) -> list[str]:
    listing = {"terms.fl": "terms", "terms.prefix": encoding.term_token(prefix), "terms.sort": "index"}
    # The dictionary lists deleted terms too, until a merge.
    reply = client.read({"q": NOTHING, "terms": "true", "terms.limit": 20 * limit, "json.nl": "map"} | listing)
    terms = sorted(map(encoding.token_term, reply["terms"].get("terms", ())))
    return [term for term, count in zip(terms, frequencies(client, terms), strict=True) if count][:limit]
