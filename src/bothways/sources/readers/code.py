"""Source code, and text of any kind without a reader of its own. The splitter keeps indented blocks whole."""

from bothways.sources.columns import Columns
from bothways.sources.readers.content import Content
from bothways.sources.readers.decoding import decode
from bothways.sources.readers.text import TOP


def read(data: bytes, columns: Columns) -> Content:
    return Content(decode(data), marks=[TOP], is_code=True)
