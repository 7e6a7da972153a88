"""Pictures that are stored as text. Read as source code, they would fill an index with coordinates."""

from typing import NoReturn

from bothways.sources.columns import Columns
from bothways.sources.problems import UnusableError


def read(data: bytes, columns: Columns) -> NoReturn:
    raise UnusableError("a picture")
