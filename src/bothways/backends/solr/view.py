"""Read a collection. Solr has no snapshots, so each call sees the latest writes."""

import time
from collections.abc import Collection, Iterator, Mapping, Sequence
from itertools import islice
from typing import Any

import msgspec
import numpy as np
from numpy.typing import NDArray

from bothways.backends import StaleViewError
from bothways.backends.batch import Batch
from bothways.backends.protocol import Request
from bothways.backends.solr import blocks, browsing, corpus, encoding
from bothways.backends.solr.blocks import FILES, PASSAGES, Row
from bothways.backends.solr.client import Client
from bothways.backends.solr.corpus import Summary
from bothways.backends.solr.nominations import Nominator
from bothways.backends.solr.queries import any_of
from bothways.backends.solr.scoring import Scorer
from bothways.backends.solr.state import Seen
from bothways.documents import Document
from bothways.filters.tree import OWN_FIELDS, Filter, Ids
from bothways.hit import Hit
from bothways.keyword.idf import inverse_frequency
from bothways.ranking.candidates import Candidates
from bothways.semantic.codes import restore

MOST_TERMS = 900  # Solr takes 1,024 clauses in a query
MOST_FIELD_NAMES = 10_000
NAMES_SECONDS = 1


class Memory:
    """What the views of one open index share, so that a search need not ask for it."""

    def __init__(self, client: Client) -> None:
        self.client = client
        self.summary: Summary | None = None
        self.field_names = FieldNames(client)

    def fresh_summary(self) -> Summary:
        if (summary := self.summary) is None or not summary.is_fresh:
            summary = self.summary = Summary(self.client)
        return summary


class FieldNames(Collection[str]):
    """Asks Solr again only to list them, or about a name that it lacks."""

    def __init__(self, client: Client) -> None:
        self._client, self._names, self._read_at = client, set[str](), -np.inf

    def _current(self) -> set[str]:
        if time.monotonic() - self._read_at > NAMES_SECONDS:
            found = browsing.buckets(self._client, browsing.selecting(None), "fields", limit=MOST_FIELD_NAMES)
            self._names, self._read_at = {bytes.fromhex(token).decode() for token, _ in found}, time.monotonic()
        return self._names

    def expire(self) -> None:
        self._read_at = -np.inf

    def __contains__(self, name: object) -> bool:
        return name in self._names or (name not in OWN_FIELDS and name in self._current())

    def __iter__(self) -> Iterator[str]:
        return iter(self._current())

    def __len__(self) -> int:
        return len(self._current())


class SolrView:
    def __init__(self, seen: Seen, memory: Memory) -> None:
        self.settings, self.width = seen.state.settings, seen.state.width
        self._seen, self._memory, self._client = seen, memory, memory.client

    def candidates(self, request: Request) -> Candidates:
        if request.vector is not None and not request.vector.any():  # it has no cosine with anything
            request = msgspec.structs.replace(request, vector=None)
        summary, query = self._memory.fresh_summary(), request.keyword
        own_scoring = (request.k1, request.b) != (self.settings.k1, self.settings.b)
        has_new_summary = is_corrected = False
        while True:
            weights, frequencies = query.weights if query else {}, None
            if weights and (own_scoring or len(weights) > MOST_TERMS):
                frequencies = self.frequencies(list(weights))
                weights = _most_telling(weights, frequencies, summary.passages, own_scoring)
            bounded = msgspec.structs.replace(request, depth=min(request.depth, 2 * summary.passages + 100))
            found = Nominator(self._client, bounded, summary, self._seen.shards).nominate(weights, own_scoring)
            frequencies = found.frequencies if frequencies is None else frequencies
            if not summary.fits(found.passages, found.has_siblings) and not has_new_summary:
                summary = self._memory.summary = Summary(self._client)
                has_new_summary = True
            elif query and not is_corrected and (corrected := query.corrected(frequencies, self)) is not query:
                query, is_corrected = corrected, True
            else:
                return Scorer(found, bounded, summary).candidates(query, list(weights), frequencies)

    def frequencies(self, terms: Sequence[str]) -> Sequence[int]:
        return corpus.frequencies(self._client, terms)

    def completions(self, prefix: str, limit: int) -> list[str]:
        return corpus.completions(self._client, prefix, limit)

    def hits(self, handles: Sequence[str]) -> list[Hit]:
        rows = self._rows({*handles, *map(blocks.root_of, handles)}, "head,body")
        return [blocks.to_hit(rows[blocks.root_of(handle)], rows[handle]) for handle in handles]

    def vectors(self, handles: Sequence[str]) -> NDArray[np.float32]:
        rows = self._rows(set(handles), "codes")
        return restore(*blocks.to_codes([rows[handle] for handle in handles]))

    def _rows(self, ids: set[str], columns: str) -> dict[str, Row]:
        """A passage's id changes with its document, so what this gives is what was ranked and filtered."""
        asked = {"q": any_of("id", ids), "fl": f"id,{columns}", "rows": len(ids)}
        rows = {row["id"]: row for row in self._client.read(asked)["response"]["docs"]} if ids else {}
        if len(rows) < len(ids):
            raise StaleViewError(f"Documents at {self._client.address.location} changed during the search. Try again")
        return rows

    def stored(self, where: Filter | None) -> Iterator[Batch]:
        if isinstance(where, Ids):
            groups, where = browsing.chunks(map(encoding.root_id, where.ids), browsing.DOCUMENTS_PER_BATCH), None
        else:
            groups = browsing.in_batches(self._roots(where, "passages"))
        return (batch for ids in groups if (batch := browsing.fetch(self._client, ids, where)[0]).records)

    def _roots(self, where: Filter | None, columns: str) -> Iterator[Row]:
        return browsing.listed(self._client, browsing.selecting(where), columns, browsing.AS_ADDED)

    def has(self, id: str) -> bool:
        return self.count(Ids((id,))) > 0

    def ids(self, where: Filter | None) -> Iterator[str]:
        return (root["name"] for root in self._roots(where, "name"))

    def count(self, where: Filter | None) -> int:
        return browsing.count(self._client, browsing.selecting(where))

    def documents(
        self, where: Filter | None, order_by: str | None, descending: bool, limit: int | None, offset: int
    ) -> list[Document]:
        if order_by is None:
            roots = self._roots(where, "passages")
        else:
            roots = browsing.by_field(self._client, where, order_by, descending)
        groups = browsing.in_batches(islice(islice(roots, offset, None), limit))
        batches = (browsing.fetch(self._client, ids, where, vectors=False)[0] for ids in groups)
        return [record.document() for batch in batches for record in batch.records]

    def facets(self, field: str, where: Filter | None) -> Mapping[bytes, int]:
        return browsing.key_counts(self._client, where, field)

    def field_names(self) -> Collection[str]:
        return self._memory.field_names

    def files(self) -> Mapping[str, str]:
        return dict(msgspec.json.decode(row["body"]) for row in browsing.listed(self._client, {"q": FILES}, "body"))

    def describe(self) -> dict[str, Any]:
        passages = browsing.count(self._client, {"q": PASSAGES})
        return {"passages": passages, "shards": self._seen.shards, "format": self._seen.state.format}


def _most_telling(
    weights: Mapping[str, float], frequencies: Sequence[int], passages: int, with_idf: bool
) -> dict[str, float]:
    """The known terms with the most mass, as many as Solr takes."""
    masses = {
        term: weight * float(inverse_frequency(frequency, max(passages, frequency)))
        for (term, weight), frequency in zip(weights.items(), frequencies, strict=True)
        if frequency
    }
    return {
        term: (masses if with_idf else weights)[term] for term in sorted(masses, key=masses.__getitem__)[-MOST_TERMS:]
    }
