"""Decode a request, or say which of its fields is wrong."""

import json
import math
import re
from contextlib import suppress
from typing import Any

import msgspec
from starlette.datastructures import QueryParams

from bothways.server.refusals import RefusalError

TRACED_BYTES = 1 << 20  # the trace is slow; past this, the message gives a byte offset
_PLACE = re.compile(r"(?P<reason>.*?)(?: - at `\$\.?(?P<path>[^`]*)`)?", re.DOTALL)
_KEY = re.compile(r"Object (?:missing required|contains unknown) field `(.*)`", re.DOTALL)
_SURROGATE = re.compile(r"[\ud800-\udfff]")


def from_body(decoder: "msgspec.json.Decoder[Any]", body: bytes | bytearray) -> Any:
    try:
        return decoder.decode(body)
    except msgspec.ValidationError as error:
        raise _invalid(error) from None
    except RecursionError:
        raise RefusalError(400, "body: nested too deep", "body") from None
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        raise _malformed(body, error) from None


def from_url(kind: Any, query_string: bytes) -> Any:
    try:
        return msgspec.convert(dict(QueryParams(query_string)), kind, strict=False)
    except msgspec.ValidationError as error:
        raise _invalid(error) from None


def _invalid(error: msgspec.ValidationError) -> RefusalError:
    reason, path = _PLACE.fullmatch(str(error)).groups()  # type: ignore[union-attr]
    key = _KEY.fullmatch(reason)
    field = key[1] if key else (path or "body").replace("[...]", "")
    return RefusalError(422, f"{field}: {reason}", field)


def _malformed(body: bytes | bytearray, error: Exception) -> RefusalError:
    """Python's and JavaScript's encoders write NaN and half characters unasked, so those are traced to their field."""
    with suppress(ValueError, RecursionError):
        if len(body) <= TRACED_BYTES and (flaw := _first_flaw(json.loads(body))):
            field = flaw[0].removeprefix(".") or "body"
            return RefusalError(422, f"{field}: {flaw[1]}", field)
    return RefusalError(400, f"body: expected JSON in UTF-8 ({error})", "body")


def _first_flaw(value: Any) -> tuple[str, str] | None:
    if isinstance(value, float) and not math.isfinite(value):
        return "", "JSON has no NaN or infinity"
    if isinstance(value, str) and _SURROGATE.search(value):
        return "", "not valid Unicode: it has a lone surrogate"
    for key, item in value.items() if isinstance(value, dict) else enumerate(value) if isinstance(value, list) else ():
        if flaw := _first_flaw(key) or _first_flaw(item):
            return (f".{key}" if isinstance(key, str) else f"[{key}]") + flaw[0], flaw[1]
    return None
