"""One search result."""

from collections.abc import Callable
from dataclasses import dataclass, field, fields
from typing import Any

Span = tuple[int, int]


@dataclass(slots=True)
class Hit:
    """A document and its best passage. What was not computed is None."""

    id: str
    title: str
    metadata: dict[str, Any]
    text: str
    passage: int
    span: Span
    heading: str | None = None
    anchor: str | None = None
    line: int | None = None
    page: int | None = None
    score: float = 0.0
    keyword_score: float | None = None
    semantic_score: float | None = None
    keyword_rank: int | None = None
    semantic_rank: int | None = None
    rerank_score: float | None = None
    relevance: float | None = None
    context: str | None = None
    is_whole: bool = field(default=False, repr=False)  # `text` is all of the document's text
    _highlighter: Callable[[str], list[Span]] | None = field(default=None, repr=False, compare=False)

    @property
    def highlights(self) -> list[Span]:
        """Where the query's words stand in `text`, as character offsets. Computed when read."""
        return self._highlighter(self.text) if self._highlighter else []

    def to_dict(self) -> dict[str, Any]:
        """The fields and the highlights, ready for JSON."""
        public = {item.name: getattr(self, item.name) for item in fields(self) if item.repr}
        return {**public, "highlights": self.highlights}
