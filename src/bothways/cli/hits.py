"""Hits as a terminal shows them."""

import os
import shutil
import sys
import textwrap
from bisect import bisect_right
from collections.abc import Sequence
from pathlib import Path

from bothways.hit import Hit, Span
from bothways.text.display import harmless

SNIPPET_CHARACTERS, LEAD_CHARACTERS, TITLE_CHARACTERS = 280, 60, 200
LONGEST_WORD, WIDEST_LINE = 20, 120
INDENT = "   "
BOLD, DIM, PLACE, MATCH, PLAIN = "\x1b[1m", "\x1b[2m", "\x1b[36m", "\x1b[1;33m", "\x1b[0m"
OPEN, CLOSE = "\x01", "\x02"  # they mark matches while a text is wrapped; harmless text has neither


def wants_colour() -> bool:
    return sys.stdout.isatty() and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"


def shown(rank: int, hit: Hit, *, colour: bool, in_full: bool) -> str:
    def styled(text: str, style: str) -> str:
        return f"{style}{harmless(text)}{PLAIN}" if colour else harmless(text)

    names = [name[:TITLE_CHARACTERS] for name in dict.fromkeys((hit.title, hit.heading)) if name]
    place = place_of(hit)
    lines = [f"{rank}. {styled(' > '.join(names) or place, BOLD)}  {styled(_scores(hit), DIM)}"]
    if names:
        lines.append(INDENT + styled(place, PLACE))
    text, matches = _with_context(hit) if in_full or hit.context else _without_heading(hit)
    window = (0, len(text)) if in_full or hit.context else _window(text, matches)
    if body := _marked(text, matches if colour else [], window):
        lines.append(_wrapped(body).replace(OPEN, MATCH).replace(CLOSE, PLAIN))
    return "\n".join(lines)


def place_of(hit: Hit) -> str:
    """`path:line`, which editors and terminals can open, and the id of a document that is not a whole file."""
    path = hit.metadata.get("path")
    if not isinstance(path, str):
        return hit.id
    file = Path(path)
    place = str(file.relative_to(Path.cwd()) if file.is_relative_to(Path.cwd()) else file)
    details = [f"{place}:{hit.line}" if hit.line else place]
    details += [f"page {hit.page}"] * bool(hit.page) + [f"#{hit.anchor}"] * bool(hit.anchor)
    return "  ".join(details + [f"id {hit.id}"] * (file.name not in hit.id))


def _scores(hit: Hit) -> str:
    ranks = (("keyword", hit.keyword_rank), ("semantic", hit.semantic_rank))
    return f"({', '.join([f'{hit.score:.3g}', *(f'{arm} #{rank}' for arm, rank in ranks if rank)])})"


def _with_context(hit: Hit) -> tuple[str, list[Span]]:
    if not hit.context:
        return hit.text, hit.highlights
    shift = max(hit.context.find(hit.text), 0)
    return hit.context, [(start + shift, end + shift) for start, end in hit.highlights]


def _without_heading(hit: Hit) -> tuple[str, list[Span]]:
    """A section's first line is shown above it already."""
    first, _, rest = hit.text.partition("\n")
    if not (rest.strip() and hit.heading and first.strip("# ") in (hit.heading, hit.heading.rpartition(" > ")[2])):
        return hit.text, hit.highlights
    cut = len(first) + 1
    return rest, [(start - cut, end - cut) for start, end in hit.highlights if start >= cut]


def _window(text: str, matches: Sequence[Span]) -> Span:
    """The stretch of a snippet's length with the most different matches, cut between words where it can be."""
    ends = [end for _, end in matches]

    def variety(first: int) -> int:
        past = bisect_right(ends, matches[first][0] + SNIPPET_CHARACTERS - LEAD_CHARACTERS - LONGEST_WORD)
        return len({text[start:end].casefold() for start, end in matches[first:past]})

    best = matches[max(range(len(matches)), key=variety)][0] if matches else 0
    start = max(min(best - LEAD_CHARACTERS, len(text) - SNIPPET_CHARACTERS), 0)
    end = start + SNIPPET_CHARACTERS
    if start:
        start = text.rfind(" ", max(start - LONGEST_WORD, 0), start) + 1 or start
    if end < len(text):
        end = max(text.find(" ", end, end + LONGEST_WORD), end)
    return start, min(end, len(text))


def _marked(text: str, matches: Sequence[Span], window: Span) -> str:
    first, past = window
    pieces, at = ["…" * (first > 0)], first
    for start, end in matches:
        if first <= start and end <= past:
            pieces += [harmless(text[at:start]), OPEN, harmless(text[start:end]), CLOSE]
            at = end
    return " ".join("".join([*pieces, harmless(text[at:past]), "…" * (past < len(text))]).split())


def _wrapped(text: str) -> str:
    """A pipe gets one line, for grep."""
    if not sys.stdout.isatty():
        return INDENT + text
    width = max(min(shutil.get_terminal_size().columns, WIDEST_LINE), LONGEST_WORD)
    return textwrap.fill(text, width, initial_indent=INDENT, subsequent_indent=INDENT, break_on_hyphens=False)
