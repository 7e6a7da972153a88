"""The judged collections as indexes. Their vectors are kept on disk, so each text is encoded once."""

import warnings
from functools import cache

import numpy as np

from benchmarks import data
from bothways import BothwaysWarning, CrossEncoder, Encoder, Index, blobs
from bothways.evaluation import metrics
from bothways.evaluation.collections import read_collection
from bothways.models.encoder import DEFAULT_ENCODER, MULTILINGUAL_ENCODER

ENCODERS = (DEFAULT_ENCODER, "intfloat/e5-small-v2", MULTILINGUAL_ENCODER)
MAIN = ("scifact", "cranfield", "cisi", "cacm", "vaswani", "cosqa", "stackfaq", "abt-buy", "amazon-google")
MAIN += ("xquad-en", "xquad-de", "xquad-zh")
RERANKED = 100  # queries of each collection, as the cross-encoder is slow
OTHERS = ("xquad-es", "xquad-th", "xquad-hi", "xquad-ar")


class _Memory:
    """A model's outputs on disk, by the hash of their input."""

    def __init__(self, name):
        self._file = data.folder() / "encoded" / f"{name}.npz"
        saved = np.load(self._file) if self._file.exists() else {"keys": np.empty(0), "vectors": []}
        self._known = dict(zip(saved["keys"].tolist(), saved["vectors"], strict=True))
        self._saved = len(self._known)

    def recall(self, prefix, texts, compute):
        keys = blobs.hashes([prefix + text for text in texts]).tolist()
        if new := {key: text for key, text in zip(keys, texts, strict=True) if key not in self._known}:
            self._known.update(zip(new, compute(list(new.values())), strict=True))
        return np.array([self._known[key] for key in keys])

    def save(self):
        if len(self._known) > self._saved:
            self._file.parent.mkdir(exist_ok=True)
            np.savez(self._file, keys=np.array(list(self._known), np.uint64), vectors=list(self._known.values()))
            self._saved = len(self._known)


class RememberingEncoder(Encoder):
    def __init__(self, name, collection, precision="int8"):
        super().__init__(name, precision)
        self._memory = _Memory(f"{self.name.rpartition('/')[2]}.{precision}.{collection}")
        self.save = self._memory.save

    def _encode(self, prefix, texts):
        return self._memory.recall(prefix, texts, lambda new: Encoder._encode(self, prefix, new))


encoder_for = cache(RememberingEncoder)


@cache
def collection(name):
    return read_collection(data.collections() / name)


@cache
def queries(name):
    """The text of each query that has a relevant document, by id."""
    judged = collection(name)
    return {id: text for id, text in judged.queries.items() if any(judged.judgements.get(id, {}).values())}


def index_of(name, encoder=DEFAULT_ENCODER, precision="int8", **settings):
    """A temporary index with default settings. Its encoder knows the collection's queries."""
    remembering = encoder and (
        encoder_for(encoder, name) if precision == "int8" else encoder_for(encoder, name, precision)
    )
    index = Index(encoder=remembering, **settings)
    with warnings.catch_warnings(action="ignore", category=BothwaysWarning):  # an English model on Chinese is the test
        index.add(collection(name).documents())
    if remembering:
        remembering.queries(list(queries(name).values()))
        remembering.save()
    return index


def passages(name, encoder):
    """The document id and the text of each passage, as `index_of` splits them."""
    records = [
        record for batch in index_of(name, encoder.name)._backend.view().stored(None) for record in batch.records
    ]
    return [record.id for record in records for _ in record.spans], [
        text for r in records for text in r.passage_texts()
    ]


def ndcgs(name, rankings):
    """nDCG@10 of each ranking of ids, given by query id."""
    return metrics.score(rankings, {id: collection(name).judgements[id] for id in rankings})[metrics.NDCG]


def ndcg(index, name, **options):
    rankings = {id: [hit.id for hit in index.search(text, **options)] for id, text in queries(name).items()}
    return float(ndcgs(name, rankings).mean())


class RememberingCrossEncoder(CrossEncoder):
    def __init__(self, collection):
        super().__init__()
        self._memory = _Memory(f"reranker.{collection}")
        self.save = self._memory.save

    def __call__(self, query, texts):
        return self._memory.recall(f"{query}\0", texts, lambda new: CrossEncoder.__call__(self, query, new))


def family(name):
    """Translations are held out together."""
    return "xquad" if name.startswith("xquad") else name


def some_queries(name, count):
    """At most `count`, at even steps."""
    ids = list(queries(name))
    return {ids[at]: queries(name)[ids[at]] for at in np.linspace(0, len(ids) - 1, min(count, len(ids))).astype(int)}


def foreign_queries(name, encoder, count):
    """(text, vector) for `count` queries of each main collection outside this one's family."""
    pairs = []
    for other in MAIN:
        if family(other) != family(name):
            texts = list(some_queries(other, count).values())
            pairs += zip(texts, encoder_for(encoder, other).queries(texts), strict=True)
    return pairs
