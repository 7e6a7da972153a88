"""The speed corpus: real passages from Debian's dictionaries and manuals, their vectors, and queries.

All of it is made on first use, under BOTHWAYS_BENCHMARK_DATA or in the user's cache.
"""

import gzip
import json
import os
import re
import subprocess
from collections.abc import Iterator
from functools import cache
from pathlib import Path

import numpy as np
from tqdm import tqdm

from bothways import Encoder
from bothways.cache import cache_folder

PACKAGES = ("dict-gcide", "dict-foldoc", "linux-doc-6.1", "python3.11-doc")
FEWEST_WORDS, MOST_WORDS = 28, 200
ENCODED = 100_000


def folder() -> Path:
    return Path(os.environ.get("BOTHWAYS_BENCHMARK_DATA") or cache_folder("benchmarks"))


def collections() -> Path:
    """Where the judged collections are: a folder in BEIR's layout for each."""
    if "BOTHWAYS_COLLECTIONS" not in os.environ:
        raise SystemExit("Set BOTHWAYS_COLLECTIONS to the folder of judged collections. docs/ranking.md lists them")
    return Path(os.environ["BOTHWAYS_COLLECTIONS"])


def tree() -> Path:
    """The unpacked packages. Needs Debian's apt-get and dpkg."""
    if not (folder() / "tree").exists():
        subprocess.run(["apt-get", "download", *PACKAGES], cwd=folder(), check=True)
        for package in folder().glob("*.deb"):
            subprocess.run(["dpkg", "--extract", package, folder() / "tree"], check=True)
    return folder() / "tree"


def _cut(content: bytes) -> Iterator[str]:
    pending: list[str] = []
    for paragraph in re.split(r"\n\s*\n", content.decode(errors="replace")):
        pending.extend(paragraph.split())
        while len(pending) >= FEWEST_WORDS:
            yield " ".join(pending[:MOST_WORDS])
            del pending[:MOST_WORDS]


@cache
def all_passages() -> list[str]:
    """About 224,000."""
    saved = folder() / "passages.json"
    if not saved.exists():
        contents = [gzip.decompress(path.read_bytes()) for path in sorted(tree().rglob("*.dict.dz"))]
        contents += [path.read_bytes() for path in sorted(tree().rglob("*.rst.txt"))]
        saved.write_text(json.dumps([passage for content in contents for passage in _cut(content)]))
    return json.loads(saved.read_text())


def _shuffled() -> np.ndarray:
    return np.random.default_rng(0).permutation(len(all_passages()))


def _picks(count: int) -> np.ndarray:
    return np.linspace(0, ENCODED - 1, count).astype(int)


def passages(count: int = ENCODED) -> list[str]:
    """Up to ENCODED passages: a fixed random sample, in the corpus's order."""
    return [all_passages()[number] for number in np.sort(_shuffled()[:ENCODED])[_picks(count)]]


def vectors(count: int = ENCODED) -> np.ndarray:
    """The default encoder's vectors for `passages(count)`. Encoding them all, once, takes a while."""
    saved = folder() / "vectors.npy"
    if not saved.exists():
        texts, encoder = passages(), Encoder()
        starts = tqdm(range(0, ENCODED, 500), "encoding the corpus")
        np.save(saved, np.concatenate([encoder(texts[start : start + 500]) for start in starts]))
    return np.load(saved)[_picks(count)]


def queries(count: int, words: int = 8, seed: int = 1) -> list[str]:
    """Runs of adjacent words, from passages outside the encoded sample."""
    random, found = np.random.default_rng([seed, words]), []
    for number in random.permutation(_shuffled()[ENCODED:]):
        spoken = re.findall(r"(?<![\\\w])[A-Za-z]{2,}(?![*\"`\\\w])", all_passages()[number])
        if len(spoken) >= words:
            start = random.integers(len(spoken) - words + 1)
            found.append(" ".join(spoken[start : start + words]))
        if len(found) == count:
            break
    return found
