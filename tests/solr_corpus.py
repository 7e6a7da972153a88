"""Generated documents, and a cheap encoder for them."""

import random
import zlib

import numpy as np

WORDS = [first + vowel + last for first in "bdfgklmnprt" for vowel in "aiou" for last in ("mp", "rk", "x")]


def encode(texts):
    vectors = np.full((len(texts), 24), 0.05, np.float32)
    for vector, text in zip(vectors, texts, strict=True):
        for word in text.split():
            vector += np.random.default_rng(zlib.crc32(word.encode())).normal(size=24)
    return vectors


def sentence(chance, length):
    return " ".join(chance.choices(WORDS, [1 / rank for rank in range(2, len(WORDS) + 2)], k=length))


def documents(count, seed=0):
    """A third have several passages at passage_tokens=24."""
    chance = random.Random(seed)
    return [
        {
            "id": f"d{number}",
            "text": "\n\n".join(sentence(chance, chance.randint(8, 14)) for _ in range(chance.choice([1, 1, 6]))),
            "year": chance.randint(1990, 2000),
            "tags": chance.sample(WORDS[:6], chance.randint(0, 2)),
            "mixed": chance.choice([number % 400, chance.random(), f"s{number % 9}", "2024-01-31", True, None]),
        }
        for number in range(count)
    ]


def contents(index):
    return [(document, index.vectors(document.id).tolist()) for document in index.documents()]
