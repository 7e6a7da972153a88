"""Plain text."""

from bothways.documents import Place
from bothways.sources.columns import Columns
from bothways.sources.readers.content import Content, Mark
from bothways.sources.readers.decoding import decode

TOP = Mark(0, 0, Place(line=1))


def read(data: bytes, columns: Columns) -> Content:
    return Content(decode(data), marks=[TOP])
