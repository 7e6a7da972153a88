"""Read the files of an evaluation, so that every fault is named by file and line."""

import csv
import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from bothways.errors import InputError

File = str | os.PathLike[str]


@contextmanager
def at(place: object) -> Iterator[None]:
    try:
        yield
    except json.JSONDecodeError as error:
        line = f"line {error.lineno}, " * (error.lineno > 1)
        raise InputError(f"{place}: not valid JSON ({error.msg} at {line}column {error.colno})") from None
    except (ValueError, RecursionError, csv.Error) as error:
        raise InputError(f"{place}: {error}") from None


def lines(path: Path) -> Iterator[tuple[str, str]]:
    """The place and the text of each line that is not blank."""
    with _reading(path), path.open(encoding="utf-8-sig") as file:
        for number, line in enumerate(file, 1):
            if not line.isspace():
                yield f"{path}, line {number}", line.rstrip("\n")


def json_objects(path: Path) -> Iterator[tuple[str, dict[str, Any]]]:
    for place, line in lines(path):
        with at(place):
            if not isinstance(value := json.loads(line), dict):
                raise InputError(f"expected a JSON object, not {line!r:.80}")
        yield place, value


def whole_json(path: Path) -> Any:
    with _reading(path):
        text = path.read_text("utf-8-sig")
    with at(path):
        return json.loads(text)


def cells(line: str, path: Path) -> list[str]:
    """A line's cells: by commas in a CSV file, or else by tabs."""
    delimiter = "," if path.suffix.lower() == ".csv" else "\t"
    try:
        row = next(csv.reader([line], delimiter=delimiter, strict=True))
    except csv.Error:  # its quotation marks are part of the text
        row = line.split(delimiter)
    return [cell.strip() for cell in row]


@contextmanager
def _reading(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}") from None
    except UnicodeDecodeError:
        raise InputError(f"Cannot read {path}: it is not UTF-8 text. Save it as UTF-8") from None
