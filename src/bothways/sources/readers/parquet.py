"""Parquet, where pyarrow is installed."""

from collections.abc import Iterator
from typing import Any

from bothways.errors import needs_extra
from bothways.sources.columns import Columns
from bothways.sources.problems import check_size
from bothways.sources.readers import LARGE_BYTES
from bothways.sources.readers.content import Row, Rows
from bothways.sources.tables import ROWS_AT_ONCE, arrow_rows, distinct

MOST_ROWS = 20_000_000


def read(data: bytes, columns: Columns) -> Rows:
    with needs_extra("parquet", "Reading Parquet"):
        import pyarrow.parquet

    file = pyarrow.parquet.ParquetFile(pyarrow.BufferReader(data))
    check_size("it has", file.metadata.num_rows, MOST_ROWS, "rows")
    # Pictures and the like cannot be metadata, and pandas' row numbers are not data.
    binary = [field.name for field in file.schema_arrow if "binary" in str(field.type)]
    kept = [name for name in file.schema_arrow.names if name not in binary and not name.startswith("__index_level_")]
    remarks = [f"column {name!r} holds bytes, and was left out" for name in binary]
    return Rows(_rows(file, kept), is_table=True, remarks=remarks)


def _rows(file: Any, kept: list[str]) -> Iterator[Row]:
    names, number, size = distinct(kept), 0, 0
    for batch in file.iter_batches(ROWS_AT_ONCE, columns=kept):
        check_size("it unpacks to at least", size := size + batch.nbytes, LARGE_BYTES, "bytes")
        for cells in arrow_rows(batch):
            number += 1
            yield Row(dict(zip(names, cells, strict=True)), f"row {number}")
