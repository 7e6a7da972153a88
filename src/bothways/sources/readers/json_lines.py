"""JSON Lines: a record on each line."""

import json
import re
from collections.abc import Iterator

from bothways.sources.columns import Columns
from bothways.sources.problems import MalformedError
from bothways.sources.readers.content import Row, Rows
from bothways.sources.readers.decoding import decode

LINE = re.compile(r"^.*", re.MULTILINE)


def read(data: bytes, columns: Columns) -> Rows:
    return Rows(rows(decode(data)), is_table=False)


def rows(text: str) -> Iterator[Row]:
    for number, match in enumerate(LINE.finditer(text), 1):
        if line := match[0].lstrip("\ufeff").strip():  # files that were joined keep their byte-order marks
            try:
                yield Row(json.loads(line), f"line {number}", number)
            except (ValueError, RecursionError) as error:
                raise invalid(error, number) from None


def invalid(error: Exception, line: int) -> MalformedError:
    cause = (
        f"{error.msg.removesuffix(' at')} at column {error.colno}" if isinstance(error, json.JSONDecodeError) else error
    )
    return MalformedError(f"line {line}", f"not valid JSON ({cause})")
