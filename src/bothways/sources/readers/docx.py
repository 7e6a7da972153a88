"""Word documents: paragraphs, tables, text boxes and notes, with a section for each heading."""

import re
from collections.abc import Iterator
from typing import Any

import docx
from docx.opc.constants import RELATIONSHIP_TYPE
from docx.oxml import parse_xml
from docx.oxml.ns import qn

from bothways.documents import Place
from bothways.sources.columns import Columns
from bothways.sources.readers.content import Content, Draft, label
from bothways.sources.readers.office import checked_archive

MOST_XML_BYTES = 100_000_000  # its tree takes ten times as much memory
PARAGRAPH, ROW, TEXT, VALUE = map(qn, ("w:p", "w:tr", "w:t", "w:val"))
SIGNS = {qn("w:tab"): "\t", qn("w:br"): "\n", qn("w:cr"): "\n", qn("w:noBreakHyphen"): "-"}
# Tracked deletions, formatting, and the second copy of a text box that is kept for old versions of Word.
UNSEEN = {
    *map(qn, ("w:del", "w:moveFrom", "w:pPr", "w:rPr")),
    "{http://schemas.openxmlformats.org/markup-compatibility/2006}Fallback",
}
HEADING_STYLE = re.compile(r"heading \d|title", re.IGNORECASE)
CONTENTS_STYLE = re.compile(r"toc \d", re.IGNORECASE)


def read(data: bytes, columns: Columns) -> Content:
    document = docx.Document(checked_archive(data, MOST_XML_BYTES))
    styles = {style.style_id: _style_names(style) for style in document.styles}
    draft, title = Draft(), ""
    for block in _blocks(document.element.body):
        if not (text := _text(block).strip()):
            continue
        names = styles.get(_property(block, "w:pStyle"), [])
        if any(map(HEADING_STYLE.fullmatch, names)) or _property(block, "w:outlineLvl") not in ("", "9"):
            if not draft.length and names[:1] in (["title"], ["heading 1"]):
                title = text
            draft.add(text, starts=Place(label(text)), is_heading=True)
        elif not any(map(CONTENTS_STYLE.fullmatch, names)):
            draft.add(text)
    for relation in document.part.rels.values():
        if relation.reltype in (RELATIONSHIP_TYPE.FOOTNOTES, RELATIONSHIP_TYPE.ENDNOTES):
            notes = (_text(block).strip() for block in _blocks(parse_xml(relation.target_part.blob)))
            if text := "\n\n".join(filter(None, notes)):
                draft.add(text, starts=Place())
    return draft.content(title)


def _style_names(style: Any) -> list[str]:
    """Its own name and those of the styles it is based on. Built-in names are English in every edition of Word."""
    names: list[str] = []
    while style is not None and len(names) < 10:
        names.append((style.name or "").lower())
        style = getattr(style, "base_style", None)
    return names


def _property(block: Any, name: str) -> str:
    element = block.find(f"{qn('w:pPr')}/{qn(name)}")
    return "" if element is None else element.get(VALUE, "")


def _blocks(parent: Any) -> Iterator[Any]:
    """Paragraphs and table rows, through whatever wraps them. python-docx's own lists miss those in controls."""
    for element in parent:
        if element.tag in (PARAGRAPH, ROW):
            yield element
        elif element.tag not in UNSEEN:
            yield from _blocks(element)


def _text(element: Any) -> str:
    if element.tag == TEXT:
        return element.text or ""
    if element.tag in UNSEEN or element.tag in SIGNS:
        return SIGNS.get(element.tag, "")
    parts = [_text(child) for child in element]
    if element.tag == ROW:
        return " | ".join(filter(None, (" ".join(part.split()) for part in parts)))
    return f"\n{''.join(parts)}\n" if element.tag == PARAGRAPH else "".join(parts)
