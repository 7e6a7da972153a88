"""What readers give back."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from bothways.documents import Place

HEADING_CHARACTERS = 200  # a heading is repeated with each passage under it


def label(text: str) -> str:
    """Fit to be a title or a heading."""
    return " ".join(text[: 20 * HEADING_CHARACTERS].split())[:HEADING_CHARACTERS]


class Mark(NamedTuple):
    """Where a section starts, and where its heading ends."""

    start: int
    body: int
    place: Place


@dataclass
class Content:
    """A file that is one document."""

    text: str
    title: str = ""
    marks: list[Mark] = field(default_factory=list)  # in order; the first starts at 0
    metadata: dict[str, Any] = field(default_factory=dict)
    remarks: list[str] = field(default_factory=list)  # on what was left out
    is_code: bool = False

    def sections(self) -> tuple[list[tuple[int, int]], list[Place]]:
        """A heading with nothing under it joins the next section, since alone it would answer no question."""
        spans, places = [], []
        first: Mark | None = None
        ends = [mark.start for mark in self.marks[1:]] + [len(self.text)]
        for mark, end in zip(self.marks, ends, strict=True):
            if first is None and not self.text[mark.start : end].strip():
                continue
            first = first or mark
            if end == len(self.text) or self.text[mark.body : end].strip():
                spans.append((first.start, end))
                places.append(Place(mark.place.heading, mark.place.anchor, first.place.line, mark.place.page))
                first = None
        return spans, places


class Draft:
    """Builds the text of a format that has no lines of its own."""

    def __init__(self) -> None:
        self._pieces: list[str] = []
        self.length = 0
        self.marks = [Mark(0, 0, Place())]

    def add(self, block: str, joint: str = "\n\n", starts: Place | None = None, is_heading: bool = False) -> int:
        """Append a block, which `starts` a section if that is given. Returns the block's offset."""
        joint = joint if self._pieces else ""
        self._pieces += [joint, block]
        start, self.length = self.length + len(joint), self.length + len(joint) + len(block)
        if starts:
            self.marks.append(Mark(start, self.length if is_heading else start, starts))
        return start

    def content(self, title: str) -> Content:
        return Content("".join(self._pieces), label(title), self.marks)


class Row(NamedTuple):
    cells: Any
    place: str  # for messages
    line: int | None = None


@dataclass
class Rows:
    """A file of records."""

    rows: Iterable[Row]
    is_table: bool
    remarks: list[str] = field(default_factory=list)  # complete once `rows` has been gone through
