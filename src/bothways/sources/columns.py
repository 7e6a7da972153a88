"""Which fields of a record are its id, title and text. The same rules serve record files and tables."""

import datetime
import math
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from decimal import Decimal
from functools import lru_cache
from typing import Any

from bothways import limits
from bothways.errors import InputError

# Best first, as `folded` spells them.
ID_NAMES = ("id", "docid", "documentid", "uid", "uuid", "identifier")
TITLE_NAMES = ("title", "headline", "heading", "subject", "name")
TEXT_NAMES = ("text", "content", "contents", "body", "pagecontent", "fulltext", "passage")
_NOT_SPELLING = re.compile(r"[\s_\-\ufeff]+")


@dataclass(frozen=True)
class Columns:
    """Columns named by the user. Where one is None, its usual names are looked for."""

    id: str | None = None
    title: str | None = None
    text: str | None = None

    def __post_init__(self) -> None:
        for role, name in vars(self).items():
            if name is not None and not (isinstance(name, str) and name.strip()):
                raise InputError(f"{role}_column must be the name of a column, not {name!r:.80}")

    def known_names(self) -> set[str]:
        return {*ID_NAMES, *TITLE_NAMES, *TEXT_NAMES, *(folded(name) for name in vars(self).values() if name)}


def folded(name: str) -> str:
    return _NOT_SPELLING.sub("", name).casefold()


@lru_cache(256)
def roles(names: tuple[str, ...], columns: Columns) -> tuple[str | None, ...]:
    """Which of `names` are the id, the title and the text."""

    def find(wanted: str) -> str | None:
        return wanted if wanted in names else next((name for name in names if folded(name) == folded(wanted)), None)

    chosen = [name and find(name) for name in (columns.id, columns.title, columns.text)]
    return tuple(
        found if given else next((name for name in map(find, usual) if name and name not in chosen), None)
        for given, found, usual in zip(vars(columns).values(), chosen, (ID_NAMES, TITLE_NAMES, TEXT_NAMES), strict=True)
    )


def to_document(cells: Any, columns: Columns, is_table: bool) -> dict[str, Any]:
    """A record as `add` takes it. In a table an empty cell is no value at all, and any cell can be text."""
    if isinstance(cells, str):
        return {"text": cells, "metadata": {}}
    if not isinstance(cells, Mapping):
        raise InputError(f"a record must be an object or a string, not {cells!r:.40}")
    id_name, title_name, text_name = found = roles(tuple(cells), columns)
    for (role, given), name in zip(vars(columns).items(), found, strict=True):
        if given and name is None and (is_table or role != "title"):
            raise InputError(f"there is no {role} column {given!r}, only {', '.join(cells):.300}")
    values = {name: _plain(value) for name, value in cells.items()}
    id, title, text = (values.get(name) if name else None for name in found)
    others = {name: value for name, value in values.items() if name not in found}
    if id_name and folded(id_name) not in ID_NAMES:
        others[id_name] = as_text(id)  # a column such as sku is searched and filtered like any other
    if text_name is None:
        text = "\n".join(_strings([value for name, value in others.items() if name != "metadata"]))
        if not (text or title_name or is_table):
            raise InputError(f'it has no "text" or "title", and no text in {", ".join(cells) or "it":.300}')
    if title_name and folded(title_name) != "title":
        others[title_name] = title  # filters know a column by its own name
    if is_table:
        others = {name: value for name, value in others.items() if value is not None}
        text = "\n".join(_strings(text)) if isinstance(text, list) else as_text(text)
    return {"id": as_text(id) if id != "" else None, "title": as_text(title), "text": text, "metadata": _flat(others)}


def as_text(value: Any) -> Any:
    """A number or date as a person would have typed it. What is neither is left for `to_record` to judge."""
    if isinstance(value, float) and value.is_integer() and abs(value) < 2**53:
        return str(int(value))
    if isinstance(value, datetime.date):
        return value.isoformat()
    return str(value) if type(value) in (int, float) else value


def _flat(fields: dict[str, Any]) -> dict[str, Any]:
    """With the fields of a nested `metadata` among the others, as `add` has them."""
    if not isinstance(fields.get("metadata", ""), dict | None):
        return fields
    nested = fields.pop("metadata") or {}
    for name in nested.keys() & fields.keys():
        if nested[name] != fields[name]:
            raise InputError(f"it gives {name!r} twice, inside and outside of metadata, with different values")
    return nested | fields


def _plain(value: Any, depth: int = 0) -> Any:
    """Without NaN, and without the types of spreadsheets and tables that JSON lacks."""
    if type(value) is str or depth > limits.METADATA_NESTING:
        return value
    if isinstance(value, float):
        return value if math.isfinite(value) else None if math.isnan(value) else str(value)
    if isinstance(value, Mapping):
        return {name: _plain(item, depth + 1) for name, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item, depth + 1) for item in value]
    if isinstance(value, Decimal):
        return int(value) if value.is_finite() and value == int(value) else _plain(float(value))
    if isinstance(value, datetime.time | datetime.timedelta):
        return str(value)
    return _plain(value.tolist(), depth + 1) if hasattr(value, "tolist") and value.dtype.kind != "M" else value


def _strings(value: Any) -> Iterator[str]:
    if isinstance(value, str) and value.strip():
        yield value
    elif isinstance(value, list | dict):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _strings(item)
