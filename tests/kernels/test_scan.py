"""The semantic kernels against exact search in numpy."""

import numpy as np
import pytest

from bothways import Index
from bothways.semantic import planes

ROWS = 12_000


def unit(vectors):
    return (vectors / np.linalg.norm(vectors, axis=-1, keepdims=True)).astype(np.float32)


def generated(kind, width):
    """Passages and then 40 queries, with structure of a lower rank, as embeddings have."""
    random = np.random.default_rng(0)
    vectors = unit(random.standard_normal((ROWS + 40, 40)) @ random.standard_normal((40, width)))
    if kind == "one direction":
        vectors = unit(vectors * random.uniform(0.3, 0.7, (len(vectors), 1)) + unit(random.standard_normal(width)))
    if kind == "near-duplicates":
        vectors[:ROWS] = unit(vectors[np.arange(ROWS) % 30] + 0.01 * random.standard_normal((ROWS, width)))
    if kind == "no structure":
        vectors = unit(random.standard_normal(vectors.shape))
    return vectors[:ROWS], vectors[ROWS:]


@pytest.mark.parametrize(
    ("kind", "width"),
    [
        ("plain", 384),
        ("plain", 100),
        ("plain", 1536),
        ("plain", 8),
        ("one direction", 384),
        ("near-duplicates", 384),
        ("no structure", 256),
    ],
)
def test_recall(kind, width):
    (vectors, queries), index = generated(kind, width), Index(encoder=None)
    for part in (range(9000), range(9000, ROWS - 20), range(ROWS - 20, ROWS)):
        index.add(({"id": row, "text": "x", "share": row % 97} for row in part), vectors=vectors[part])
    index.delete(range(0, ROWS, 11))
    rows = np.arange(ROWS)
    for share in (97, 40, 1):
        found = []
        for query in queries:
            cosines = np.where((rows % 11 > 0) & (rows % 97 < share), vectors @ query, -9)
            options = {"mode": "semantic", "vector": query, "where": {"share": {"$lt": share}}}
            hits, exact = index.search("", **options), index.search("", exact=True, **options)
            assert [hit.score for hit in hits] == pytest.approx(cosines[[int(hit.id) for hit in hits]], abs=0.005)
            assert [hit.score for hit in exact] == pytest.approx(np.sort(cosines)[::-1][:10], abs=0.005)
            found += [hit.score >= exact[-1].score for hit in hits]
        assert np.mean(found) >= 0.99


def test_a_document_with_many_near_passages_leaves_room_for_others():
    vectors, queries = generated("plain", 128)
    vectors[:6000] = unit(queries[0] + 0.3 * vectors[:6000])

    def encoder(texts):
        return [vectors[int(text[1:].split()[0])] if text[1].isdigit() else queries[0] for text in texts]

    index = Index(encoder=encoder, passage_tokens=8)
    long = {"id": "long", "text": "\n\n".join(f"p{row:05} words go" for row in range(6000))}
    index.add([long, *({"id": row, "text": f"p{row:05}"} for row in range(6000, ROWS))])
    found, exact = ([hit.id for hit in index.search("query", mode="semantic", exact=flag)] for flag in (False, True))
    assert found == exact
    assert (found[0], len(set(found))) == ("long", 10)


def test_equal_vectors_keep_their_order():
    index, vector = Index(encoder=None), np.ones(128)
    index.add(({"id": row, "text": "x"} for row in range(9000)), vectors=np.tile(vector, (9000, 1)))
    assert [hit.id for hit in index.search("", 150, mode="semantic", vector=vector)] == [str(row) for row in range(150)]


def test_the_rotation_keeps_angles():
    basis = np.eye(192, dtype=np.float32)
    planes.rotate.py_func(basis.reshape(-1), np.empty(192 * 192, np.float32), 192)
    assert basis @ basis.T == pytest.approx(np.eye(192), abs=1e-5)
    assert np.abs(basis).max() < 0.5
