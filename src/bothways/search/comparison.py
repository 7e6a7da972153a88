"""Keyword, semantic and hybrid results side by side, in a terminal or a notebook."""

import html
import shutil
from dataclasses import dataclass
from itertools import zip_longest
from typing import TYPE_CHECKING, Any

from msgspec.structs import replace

from bothways.backends.protocol import View
from bothways.hit import Hit
from bothways.search.options import EVEN, Options
from bothways.search.query import Query
from bothways.text.display import fitted

if TYPE_CHECKING:
    from bothways.search.searcher import Searcher

COLUMNS = ("keyword", "semantic", "hybrid")
GAP, SNIPPET_CHARACTERS = "   ", 160


@dataclass(frozen=True)
class Comparison:
    query: str
    keyword: list[Hit]
    semantic: list[Hit]
    hybrid: list[Hit]

    def to_dict(self) -> dict[str, Any]:
        return {"query": self.query, **{name: [hit.to_dict() for hit in getattr(self, name)] for name in COLUMNS}}

    def _rows(self) -> list[list[tuple[str, str]]]:
        """A heading and a snippet for each cell."""
        columns = [
            [_cell(*item) for item in enumerate(getattr(self, name), 1)] or [("(nothing)", "")] for name in COLUMNS
        ]
        return [list(row) for row in zip_longest(*columns, fillvalue=("", ""))]

    def __str__(self) -> str:
        width = max((min(shutil.get_terminal_size((100, 24)).columns, 160) - 2 * len(GAP)) // 3, 12)
        lines = [list(COLUMNS), ["-" * width] * 3]
        for row in self._rows():
            lines += [[heading for heading, _ in row], [snippet for _, snippet in row]]
        return "\n".join(GAP.join(fitted(cell, width) for cell in line).rstrip() for line in lines)

    def _repr_html_(self) -> str:
        def cell(heading: str, snippet: str) -> str:
            content = f"<b>{html.escape(heading)}</b><br>{html.escape(snippet)}"
            return f'<td style="text-align:left;vertical-align:top;width:33%">{content}</td>'

        head = "".join(f'<th style="text-align:left">{name}</th>' for name in COLUMNS)
        body = "".join(f"<tr>{''.join(cell(*item) for item in row)}</tr>" for row in self._rows())
        # The classes stop notebooks from typesetting text between dollar signs.
        table = '<table class="tex2jax_ignore mathjax_ignore">'
        return f"{table}<caption>{html.escape(self.query)}</caption><tr>{head}</tr>{body}</table>"


def _cell(rank: int, hit: Hit) -> tuple[str, str]:
    return f"{rank}. ({hit.score:.3g}) {hit.title or hit.id}", hit.text[:SNIPPET_CHARACTERS]


def compare(searcher: "Searcher", view: View, text: str, options: Options) -> Comparison:
    """The query is encoded once, for both columns that need it."""
    alone = replace(options, mode="hybrid", fusion="adaptive", weights=EVEN, rerank=False, where=None)
    by_words, both = searcher.query(view, text, replace(alone, mode="keyword")), searcher.query(view, text, alone)
    keyword, semantic = options.weights
    fused = replace(both, keyword=both.keyword if keyword else None, vector=both.vector if semantic else None)
    return Comparison(
        both.text,
        searcher.page(view, by_words, alone),
        searcher.page(view, Query(both.text, None, both.vector), alone),
        searcher.page(view, fused, replace(options, mode="hybrid", where=None)),
    )
