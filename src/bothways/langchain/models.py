"""Our encoder and cross-encoder as LangChain components."""

from collections.abc import Mapping, Sequence
from itertools import groupby
from pathlib import Path
from typing import Any

from langchain_core.callbacks import Callbacks
from langchain_core.cross_encoders import BaseCrossEncoder
from langchain_core.documents import BaseDocumentCompressor, Document
from langchain_core.embeddings import Embeddings
from pydantic import ConfigDict, Field

from bothways import CrossEncoder, Encoder
from bothways.errors import InputError
from bothways.models.cross_encoder import DEFAULT_CROSS_ENCODER
from bothways.models.encoder import DEFAULT_ENCODER


def _options(model_kwargs: Mapping[str, Any] | None, options: dict[str, Any], known: set[str]) -> dict[str, Any]:
    merged = {**(model_kwargs or {}), **options}
    if unknown := sorted(merged.keys() - known):
        raise InputError(f"Unknown model option {unknown[0]!r}. There are: {', '.join(sorted(known))}")
    return merged


class BothwaysEmbeddings(Embeddings):
    """Takes `HuggingFaceEmbeddings`'s arguments, and `Encoder`'s. Its vectors always have length 1."""

    def __init__(
        self,
        model_name: str | Path = DEFAULT_ENCODER,
        *,
        model: str | Path | None = None,
        model_kwargs: Mapping[str, Any] | None = None,
        encode_kwargs: Mapping[str, Any] | None = None,
        show_progress: bool = False,
        **options: Any,
    ) -> None:
        _options(encode_kwargs, {}, {"normalize_embeddings", "batch_size", "show_progress_bar"})
        chosen = _options(model_kwargs, options, {"precision", "device", "revision", "prefixes"})
        self.encoder = Encoder(model or model_name, **chosen)
        self.model_name = self.encoder.name

    def embed_documents(self, texts: list[str]) -> list[list[float]]:
        return self.encoder(texts).tolist()

    def embed_query(self, text: str) -> list[float]:
        return self.encoder.queries([text])[0].tolist()


class BothwaysCrossEncoder(BaseCrossEncoder):
    """Takes `HuggingFaceCrossEncoder`'s arguments, and `CrossEncoder`'s."""

    def __init__(
        self,
        model_name: str | Path = DEFAULT_CROSS_ENCODER,
        *,
        model_kwargs: Mapping[str, Any] | None = None,
        **options: Any,
    ) -> None:
        self.cross_encoder = CrossEncoder(model_name, **_options(model_kwargs, options, {"precision", "device"}))

    def score(self, text_pairs: list[tuple[str, str]]) -> list[float]:
        runs = groupby(text_pairs, lambda pair: pair[0])
        return [float(score) for query, run in runs for score in self.cross_encoder(query, [text for _, text in run])]


class BothwaysReranker(BaseDocumentCompressor):
    """Keeps the best `top_n` documents, as copies with a `rerank_score` in their metadata."""

    model_config = ConfigDict(arbitrary_types_allowed=True, extra="forbid")

    model: str | Path | BaseCrossEncoder = DEFAULT_CROSS_ENCODER
    top_n: int = Field(default=3, ge=0)

    def compress_documents(
        self, documents: Sequence[Document], query: str, callbacks: Callbacks | None = None
    ) -> list[Document]:
        model = self.model if isinstance(self.model, BaseCrossEncoder) else BothwaysCrossEncoder(self.model)
        scores = model.score([(query, doc.page_content) for doc in documents]) if documents else []
        best = sorted(zip(documents, scores, strict=True), key=lambda pair: -pair[1])[: self.top_n]
        return [
            doc.model_copy(update={"metadata": {**doc.metadata, "rerank_score": float(score)}}) for doc, score in best
        ]
