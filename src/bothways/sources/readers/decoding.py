"""Bytes as text."""

import codecs
import re

from bothways.sources.problems import UnusableError

SNIFFED_BYTES = 8_192
_WIDE_MARKS = (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE, codecs.BOM_UTF32_BE)
_CONTROLS = bytes([*range(1, 7), *range(14, 26), *range(28, 32)])
# No Western word has so many accents in a row, and every word of another script that is misread has.
_GARBLED = re.compile(r"(?!(.)\1\1)[\xc0-\xff][\xa1-\xff]{4}")


def check_is_text(head: bytes) -> None:
    controls = len(head) - len(head.translate(None, _CONTROLS))
    if not head.startswith(_WIDE_MARKS) and (b"\0" in head or controls > 2 + len(head) // 50):
        is_wide = len(head) > 3 and any(
            head[at::2].count(0) > 0.4 * len(head) > 8 * head[1 - at :: 2].count(0) for at in (0, 1)
        )
        raise UnusableError("UTF-16 without a byte-order mark. Save it as UTF-8" if is_wide else "a binary file")


def decode(data: bytes, declared: str | None = None, strict: bool = True) -> str:
    """By the byte-order mark, else as UTF-8, else as `declared` or Windows-1252. Lines end in "\\n"."""
    from bs4.dammit import UnicodeDammit

    decoded = UnicodeDammit(data, user_encodings=["utf-8", declared or "windows-1252"])
    text = decoded.unicode_markup or ""
    is_guess = not declared and not (decoded.original_encoding or "utf").startswith("utf")
    if strict and is_guess and (decoded.original_encoding != "windows-1252" or _GARBLED.search(text)):
        raise UnusableError("its encoding is not UTF-8, UTF-16 or Windows-1252. Save it as UTF-8")
    return text.replace("\r\n", "\n").replace("\r", "\n").removesuffix("\x1a")
