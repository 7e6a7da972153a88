"""Turn whatever a user wrote into letters, digits and underscores, which no Solr parser takes for syntax."""

import hashlib
import re
from bisect import bisect_left

import numpy as np
from numpy.typing import NDArray

from bothways import limits
from bothways.filters import keys

# A schema fixes a vector field's width, and an index learns its own at the first write. Zeros make up the difference.
VECTOR_WIDTHS = (16, 64, 128, 256, 384, 512, 768, 1024, 1536, 2048, 3072, 4096, 8192, limits.VECTOR_WIDTH)
LONGEST_TERM = 120  # Solr's tokenizer splits at 255 UTF-16 units
ORDERED_BYTES = 1024  # of a metadata value; longer ones are told apart by a digest
FIELD_DIGITS = 16

_UNSAFE = re.compile(r"[\W_A-Z]")
_ESCAPE = re.compile(r"_([0-9a-f]+)_")


def digest(content: bytes, size: int = 16) -> str:
    return hashlib.blake2b(content, digest_size=size).hexdigest()


def root_id(id: str) -> str:
    """Solr routes by what precedes the "!", so passages, whose ids start with this, stay with their root."""
    return f"{digest(id.encode())}!"


def term_token(term: str) -> str:
    """A prefix of a term gives a prefix of its token, unless that is too long."""
    token = _UNSAFE.sub(lambda character: f"_{ord(character[0]):x}_", term)
    return token if 0 < len(token) <= LONGEST_TERM else f"__{digest(token.encode())}"


def token_term(token: str) -> str:
    return _ESCAPE.sub(lambda escape: chr(int(escape[1], 16)), token)


def key_token(key: bytes) -> str:
    """Within a field, tokens sort as `filters.keys` do."""
    field, _, value = key.partition(b"\0")
    body = value.rstrip(b"\0")  # a range that ends just past a key adds a zero byte to it
    start = body.hex() if len(body) <= ORDERED_BYTES else body[:ORDERED_BYTES].hex() + digest(body)
    return digest(field, FIELD_DIGITS // 2) + start + "00" * min(len(value) - len(body), ORDERED_BYTES)


def token_key(field: str, token: str) -> bytes | None:
    """None where the token holds only the start of its value."""
    value = token[FIELD_DIGITS:]
    return keys.prefix(field) + bytes.fromhex(value) if len(value) < 2 * ORDERED_BYTES else None


def day_token(key: bytes) -> str | None:
    """For an instant's key, a token for its whole day, so that any number of days are one query."""
    field, _, value = key.partition(b"\0")
    if value[:1] != keys.INSTANT:
        return None
    day = (int.from_bytes(value[1:]) - int.from_bytes(keys.instant_key(0)[1:])) // keys.DAY
    return f"day{digest(field, FIELD_DIGITS // 2)}{day + (1 << 24):x}"


def _padded_width(width: int) -> int:
    return VECTOR_WIDTHS[bisect_left(VECTOR_WIDTHS, width)]


def vector_field(width: int) -> str:
    return f"vector{_padded_width(width)}"


def padded(codes: NDArray[np.int8]) -> list[list[int]]:
    padding = [0] * (_padded_width(codes.shape[1]) - codes.shape[1])
    return [row + padding for row in codes.tolist()] if padding else codes.tolist()
