"""Metadata values as byte keys that sort as the values do, so any comparison is a range of keys.

A key is the field's dotted path, a zero byte, a byte for the kind of value, and the value.
"""

import re
import struct
import sys
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from typing import Any

from bothways.documents import FILE_FIELD as FILE_FIELD

# In the order in which `order_by` lists mixed kinds. END is past them all.
NUMBER, INSTANT, STRING, BOOLEAN, NULL, CONTAINER, END = (bytes([kind]) for kind in range(1, 8))
UNINDEXED_FIELD = "_bothways"  # where adapters keep what their framework needs back; no filter sees it

ISO_DATE = re.compile(r"\d{4}-\d\d-\d\d(?:[T ]\d\d:\d\d[\d:.,]*(?:Z|[+-]\d\d[\d:]*)?)?", re.ASCII)
DAY = 86_400_000_000  # in microseconds
_EPOCH, _MICROSECOND, _SIGN = datetime(1970, 1, 1, tzinfo=UTC), timedelta(microseconds=1), 1 << 63
_LARGEST = int(sys.float_info.max)


def prefix(field: str) -> bytes:
    return field.replace("\0", "\ufffd").encode(errors="replace") + b"\0"


def field_of(key: bytes) -> str:
    return key.partition(b"\0")[0].decode()


def document_keys(metadata: dict[str, Any], path: str = "") -> Iterator[bytes]:
    """Every key under which a document is found. A key may repeat."""
    for name, value in metadata.items():
        if path or name != UNINDEXED_FIELD:
            yield from _field_keys(path + name, value)


def _field_keys(field: str, value: Any) -> Iterator[bytes]:
    if isinstance(value, list) and value:
        for item in value:
            yield from _field_keys(field, item)
    elif isinstance(value, dict | list):
        yield prefix(field) + CONTAINER
        yield from document_keys(value or {}, f"{field}.")  # type: ignore[arg-type]
    else:
        yield prefix(field) + value_key(value)
        if isinstance(value, str) and (moment := instant(value)) is not None:
            yield prefix(field) + instant_key(moment)


def value_key(value: str | float | None) -> bytes:
    if isinstance(value, str):
        return STRING + value.encode(errors="replace")
    if value is None:
        return NULL
    if isinstance(value, bool):
        return BOOLEAN + bytes([value])
    # The nearest double, then what it lacks: integers past 2**53 stay distinct, and 1 equals 1.0.
    nearest = float(max(-_LARGEST, min(value, _LARGEST))) + 0.0
    (bits,) = struct.unpack(">Q", struct.pack(">d", nearest))
    rest = value - int(nearest) if isinstance(value, int) else 0
    size = (rest.bit_length() + 7) // 8
    exact = (0x8000 + (size if rest >= 0 else -size)).to_bytes(2) + (rest % 256**size).to_bytes(size)
    return NUMBER + (bits ^ (2 * _SIGN - 1 if bits >= _SIGN else _SIGN)).to_bytes(8) + exact


def value_of(key: bytes) -> str | float | None:
    """The string, number or boolean in a key. None for the other kinds."""
    value = key.partition(b"\0")[2]
    kind, body = value[:1], value[1:]
    if kind != NUMBER:
        return body.decode() if kind == STRING else bool(body[0]) if kind == BOOLEAN else None
    bits = int.from_bytes(body[:8])
    nearest: float = struct.unpack(">d", (bits ^ (_SIGN if bits >= _SIGN else 2 * _SIGN - 1)).to_bytes(8))[0]
    size = int.from_bytes(body[8:10]) - 0x8000
    rest = int.from_bytes(body[10:]) - (1 << 8 * -size if size < 0 else 0)
    return int(nearest) + rest if nearest.is_integer() else nearest


def instant(text: str) -> int | None:
    """An ISO date or time in microseconds since 1970, taken as UTC if it names no zone."""
    if not ISO_DATE.fullmatch(text):
        return None
    try:
        moment = datetime.fromisoformat(text)
    except ValueError:
        return None
    return (moment.replace(tzinfo=moment.tzinfo or UTC) - _EPOCH) // _MICROSECOND


def instant_key(moment: int) -> bytes:
    return INSTANT + (moment + _SIGN).to_bytes(8)
