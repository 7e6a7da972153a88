"""PDF: a section for each page, under its heading in the document's outline."""

import re
import threading
import unicodedata
from collections.abc import Iterator
from contextlib import closing
from itertools import islice
from typing import Any

import pypdfium2 as pdfium

from bothways import limits
from bothways.documents import Place
from bothways.sources.columns import Columns
from bothways.sources.problems import CorruptError, UnusableError, check_size
from bothways.sources.readers.content import Content, Draft, label

MOST_PAGES = MOST_BOOKMARKS = 50_000
LIGATURES = {code: unicodedata.normalize("NFKC", chr(code)) for code in range(0xFB00, 0xFB07)}
# PDFium joins the lines around a hyphen that follows a letter, and leaves a mark of its own. Others it leaves alone.
BROKEN_WORD = re.compile(r"(?<!\w)(\w++)(?:[\x02\ufffe]\n?|[-\u2010\u2011] ?\n)(?=(\w++))")
SOFT_HYPHEN = re.compile(r"\xad\n?")
LEFT_OVER = re.compile(r"[\x00-\x08\x0e-\x1f\ufffe]")
PLACEHOLDER_TITLE = re.compile(
    r"(?i)untitled.*|\(?anonymous\)?|microsoft \w+ - .*|powerpoint presentation|.*\.[a-z]{3,4}"
)
_pdfium_lock = threading.Lock()  # PDFium is not safe on two threads at once, even with different documents


def read(data: bytes, columns: Columns) -> Content:
    with _pdfium_lock, closing(_open(data)) as document:
        check_size("it has", len(document), MOST_PAGES, "pages")
        pages, scanned, damaged = _pages(document)
        outline = _outline(document)
        title = label(document.get_metadata_value("Title"))
    if not any(map(str.strip, pages)):
        if damaged:
            raise CorruptError("corrupt: none of its pages can be read")
        raise UnusableError("it has no text, so it is probably scanned. Run OCR on it first")
    draft, heading = Draft(), None
    for number, text in enumerate(_mended(pages), 1):
        for start, end, named in _parts(text, outline.get(number, [])):
            heading = named or heading
            if part := text[start:end].strip():
                draft.add(part, starts=Place(heading, page=number))
    content = draft.content("" if PLACEHOLDER_TITLE.fullmatch(title) else title)
    for numbers, state in ((scanned, "scanned, with no text"), (damaged, "corrupt")):
        if numbers:
            listed = ", ".join(map(str, numbers[:10])) + (", …" if numbers[10:] else "")
            content.remarks.append(f"{'pages' if numbers[1:] else 'page'} {listed}: {state}. The rest is indexed")
    return content


def _open(data: bytes) -> Any:
    try:
        return pdfium.PdfDocument(data)
    except pdfium.PdfiumError as error:
        if error.err_code in (pdfium.raw.FPDF_ERR_PASSWORD, pdfium.raw.FPDF_ERR_SECURITY):
            raise UnusableError("encrypted: it needs a password") from None
        raise


def _pages(document: Any) -> tuple[list[str], list[int], list[int]]:
    """The text of each page, the numbers of those that are only pictures, and of those that cannot be read."""
    pages, scanned, damaged, size = [], [], [], 0
    for number in range(1, len(document) + 1):
        text = ""
        try:
            with closing(document[number - 1]) as page, closing(page.get_textpage()) as layer:
                text = layer.get_text_range().replace("\r\n", "\n").translate(LIGATURES)
                if not text.strip() and next(page.get_objects([pdfium.raw.FPDF_PAGEOBJ_IMAGE]), None):
                    scanned.append(number)
        except pdfium.PdfiumError:
            damaged.append(number)
        pages.append(text)
        check_size("its text has at least", size := size + len(text), limits.DOCUMENT_CHARACTERS, "characters")
    return pages, scanned, damaged


def _outline(document: Any) -> dict[int, list[str]]:
    headings: dict[int, list[str]] = {}
    for bookmark in islice(document.get_toc(), MOST_BOOKMARKS):
        target = bookmark.get_dest()
        if target and (page := target.get_index()) is not None and (heading := label(bookmark.get_title())):
            headings.setdefault(page + 1, []).append(heading)
    return headings


def _parts(text: str, headings: list[str]) -> Iterator[tuple[int, int, str | None]]:
    """A page cut at the lines of its headings. A heading that is not found there is taken to be at the top."""
    start, current = 0, None
    for heading in headings:
        words = r"\s+".join(map(re.escape, heading.split()))
        if found := re.compile(rf"^[\dA-Z. ]{{0,12}}{words} *$", re.IGNORECASE | re.MULTILINE).search(text, start):
            yield start, found.start(), current
            start, current = found.start(), heading
        elif current is None:
            current = heading
    yield start, len(text), current


def _mended(pages: list[str]) -> list[str]:
    """Join the lines around a hyphen. It goes only from a word that the document also spells without it.

    Where it stays, analysis gives the parts and their join, so "SKU-4471", "self-cleaning" and "main-tenance"
    are all found as they would be typed.
    """
    words = {word for page in pages for word in re.findall(r"\w+", page.casefold())}

    def join(match: re.Match[str]) -> str:
        left, right = match.groups()
        return left if left.isalpha() and right.islower() and (left + right).casefold() in words else f"{left}-"

    return [LEFT_OVER.sub("", BROKEN_WORD.sub(join, SOFT_HYPHEN.sub("", page))) for page in pages]
