"""What an index stores about itself."""

from msgspec import Struct

DEFAULT_PASSAGE_TOKENS = 200


class StoredEncoder(Struct, frozen=True):
    name: str | None  # None for a callable, which cannot be stored
    precision: str | None
    revision: str | None
    prefixes: tuple[str, str] | None
    probe: list[list[float]]  # its vectors for a few fixed sentences
    baseline: float  # the cosine that it gives to unrelated sentences


class Settings(Struct, frozen=True):
    encoder: StoredEncoder | None = None
    passage_tokens: int = DEFAULT_PASSAGE_TOKENS
    language: str = "english"
    analyzer_probe: list[str] | None = None  # a custom analyzer's terms for a fixed sentence
    fields: tuple[str, ...] = ()
    synonyms: dict[str, list[str]] = {}
    k1: float = 1.5
    b: float = 0.75
    tuning: dict[str, float] | None = None  # the adaptive fusion's coefficients, where `tune` found better ones
    warned_unreadable: bool = False  # indexing has said that the encoder cannot read this corpus
