"""JSON Lines: a record on each line."""

import re

from bothways.sources.columns import Columns
from bothways.sources.readers import json
from bothways.sources.readers.content import Content, Rows
from bothways.sources.readers.decoding import decode

LIST_OF_OBJECTS = re.compile(r"\s*\[\s*\{")  # plain JSON under the wrong name


def read(data: bytes, columns: Columns) -> Content | Rows:
    text = decode(data)
    return json.parse(text, columns) if LIST_OF_OBJECTS.match(text) else Rows(json.lines(text), is_table=False)
