import zlib

import numpy as np

FUSIONS = ["adaptive", "zscore", "minmax", "rrf"]
MODES = ["keyword", "semantic", "hybrid"]
QUERY = [1.0, 0.0]


def names(found):
    return "".join(item.id for item in found)


def ids(index, query, **options):
    return names(index.search(query, **options))


def hybrid(index, query, **options):
    return ids(index, query, vector=QUERY, **options)


class BagOfWords:
    """An encoder of a caller's own, which remembers what it was given."""

    def __init__(self):
        self.seen = []

    def __call__(self, texts):
        self.seen += texts
        vectors = np.full((len(texts), 64), 0.01, np.float32)
        for vector, text in zip(vectors, texts, strict=True):
            for word in text.lower().replace(".", " ").split():
                vector[zlib.crc32(word.encode()) % 64] += 1
        return vectors
