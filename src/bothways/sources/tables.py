"""pandas, Polars and Arrow tables as documents."""

import sys
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from bothways.errors import InputError
from bothways.sources.columns import Columns, to_document

ROWS_AT_ONCE = 2_048


def table_rows(documents: Any) -> Iterable[dict[str, Any]] | None:
    """A document for each row of a table, and None for anything that is not one."""
    if _is(documents, "pandas", "DataFrame"):
        if any(name is not None and name not in documents.columns for name in documents.index.names):
            documents = documents.reset_index()
        return _documents(list(documents.columns), _pandas_rows(documents))
    if _is(documents, "polars", "LazyFrame"):
        documents = documents.collect()
    if _is(documents, "polars", "DataFrame"):
        return _documents(documents.columns, documents.iter_rows())
    if _is(documents, "pyarrow", "Table") or _is(documents, "pyarrow", "RecordBatch"):
        return _documents(documents.column_names, arrow_rows(documents))
    return None


def arrow_rows(table: Any) -> Iterator[Sequence[Any]]:
    for start in range(0, table.num_rows, ROWS_AT_ONCE):
        yield from zip(*(column.to_pylist() for column in table.slice(start, ROWS_AT_ONCE).columns), strict=True)


def distinct(names: Iterable[Any]) -> list[str]:
    """Column names as strings, with one made up for a blank, and a number after a repeat."""
    result: dict[str, None] = {}
    for number, name in enumerate(names, 1):
        name = " ".join(str(name).split()) if name is not None else ""
        name = name or f"column_{number}"
        while name in result:
            name = f"{name}_{number}"
        result[name] = None
    return list(result)


def _is(value: Any, library: str, kind: str) -> bool:
    """An object cannot be a library's unless that has been imported."""
    return isinstance(value, getattr(sys.modules.get(library), kind, ()))


def _pandas_rows(frame: Any) -> Iterator[Sequence[Any]]:
    for start in range(0, len(frame), ROWS_AT_ONCE):
        some = frame.iloc[start : start + ROWS_AT_ONCE]
        cells = some.astype(object).to_numpy(copy=True)
        cells[some.isna().to_numpy()] = None
        yield from cells.tolist()


def _documents(names: Sequence[Any], rows: Iterable[Sequence[Any]]) -> Iterator[dict[str, Any]]:
    names, columns = distinct(names), Columns()
    for number, row in enumerate(rows):
        try:
            yield to_document(dict(zip(names, row, strict=True)), columns, is_table=True)
        except InputError as error:
            raise InputError(f"Cannot add row {number}: {error}") from None
