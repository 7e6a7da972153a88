"""Hybrid search: BM25 for exact words, embeddings for meaning, and one ranking from the two."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from bothways.errors import (
    BothwaysError,
    BothwaysWarning,
    DamagedIndexError,
    InputError,
    LockTimeoutError,
    MissingExtraError,
    ModelError,
    ReadOnlyError,
    SettingsError,
    StorageError,
    UnknownModelError,
)

if TYPE_CHECKING:
    from bothways.copying import copy
    from bothways.documents import Document
    from bothways.hit import Hit
    from bothways.index import Index
    from bothways.maintenance import CheckReport, check, compact
    from bothways.models.cross_encoder import CrossEncoder
    from bothways.models.encoder import Encoder
    from bothways.okapi import BM25Okapi
    from bothways.ranking.reranking import Rerank
    from bothways.ranking.rrf import RRF, rrf
    from bothways.search.comparison import Comparison
    from bothways.search.explanation import Explanation
    from bothways.sources.report import SyncReport
    from bothways.text.analysis import analyze

__version__ = "0.1.0"

# Imported on first use, so that `import bothways` and `bothways --help` stay quick.
_MODULES = {
    "BM25Okapi": "okapi",
    "SyncReport": "sources.report",
    "copy": "copying",
    "CheckReport": "maintenance",
    "Comparison": "search.comparison",
    "CrossEncoder": "models.cross_encoder",
    "Document": "documents",
    "Encoder": "models.encoder",
    "Explanation": "search.explanation",
    "Hit": "hit",
    "Index": "index",
    "RRF": "ranking.rrf",
    "Rerank": "ranking.reranking",
    "analyze": "text.analysis",
    "check": "maintenance",
    "compact": "maintenance",
    "rrf": "ranking.rrf",
}

__all__ = [
    "RRF",
    "BM25Okapi",
    "BothwaysError",
    "BothwaysWarning",
    "CheckReport",
    "Comparison",
    "CrossEncoder",
    "DamagedIndexError",
    "Document",
    "Encoder",
    "Explanation",
    "Hit",
    "Index",
    "InputError",
    "LockTimeoutError",
    "MissingExtraError",
    "ModelError",
    "ReadOnlyError",
    "Rerank",
    "SettingsError",
    "StorageError",
    "SyncReport",
    "UnknownModelError",
    "analyze",
    "check",
    "compact",
    "copy",
    "rrf",
]


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module 'bothways' has no attribute {name!r}")
    globals()[name] = value = getattr(import_module(f"bothways.{_MODULES[name]}"), name)
    return value


def __dir__() -> list[str]:
    return __all__
