"""Read the files of an evaluation, so that every fault is named by file and line."""

import csv
import json
import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from bothways.errors import InputError
from bothways.sources.readers.decoding import decode

File = str | os.PathLike[str]
Lines = Iterator[tuple[str, str]]  # the place and the text of each line that is not blank


@contextmanager
def at(place: object) -> Iterator[None]:
    try:
        yield
    except json.JSONDecodeError as error:
        line = f"line {error.lineno}, " * (error.lineno > 1)
        raise InputError(f"{place}: not valid JSON ({error.msg} at {line}column {error.colno})") from None
    except (ValueError, RecursionError, csv.Error) as error:
        raise InputError(f"{place}: {error}") from None


def lines(path: Path) -> Lines:
    """Of a small file, however it was saved."""
    return _placed(path, _text(path).split("\n"))


def streamed_lines(path: Path) -> Lines:
    """Of a UTF-8 file of any size."""
    with _reading(path), path.open(encoding="utf-8-sig") as file:
        yield from _placed(path, file)


def json_objects(source: Lines) -> Iterator[tuple[str, dict[str, Any]]]:
    for place, line in source:
        with at(place):
            if not isinstance(value := json.loads(line), dict):
                raise InputError(f"expected a JSON object, not {line!r:.80}")
        yield place, value


def whole_json(path: Path) -> Any:
    text = _text(path)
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


def _placed(path: Path, texts: Iterable[str]) -> Lines:
    return ((f"{path}, line {number}", text.rstrip("\n")) for number, text in enumerate(texts, 1) if text.strip())


def _text(path: Path) -> str:
    with _reading(path):
        data = path.read_bytes()
    with at(f"Cannot read {path}"):
        if "\0" in (text := decode(data)):
            raise InputError("a binary file. Save it as UTF-8 text")
    return text


@contextmanager
def _reading(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}") from None
    except UnicodeDecodeError:
        raise InputError(f"Cannot read {path}: it is not UTF-8 text. Save it as UTF-8") from None
