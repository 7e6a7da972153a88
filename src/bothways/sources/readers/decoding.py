"""Bytes as text."""

import codecs
import re

from bothways.sources.problems import UnusableError

SNIFFED_BYTES = 8_192
_WIDE_MARKS = (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE, codecs.BOM_UTF32_BE)
_CONTROLS = bytes([*range(7), *range(14, 26), *range(28, 32)])
_UNMARKED_UTF16 = re.compile(rb"\0?(?:[\t-~]\0){6}")
# No Western word has so many accents in a row, and every word of another script that is misread has.
_OTHER_SCRIPT = re.compile(r"[\xc0-\xff][\xa1-\xff]{4,}")
_MISREAD_UTF8 = re.compile(r"Ã[\xa1-\xbf]|â€")


def check_is_text(head: bytes, may_have_zeros: bool) -> None:
    """Judge a file by its start. A database export may have a stray zero byte, and other text has none."""
    if head.startswith(_WIDE_MARKS):
        return
    controls = len(head) - len(head.translate(None, _CONTROLS))
    if controls > 2 + len(head) // 50 or (b"\0" in head and not may_have_zeros):
        is_wide = _UNMARKED_UTF16.match(head)
        raise UnusableError("UTF-16 without a byte-order mark. Save it as UTF-8" if is_wide else "a binary file")


def decode(data: bytes, declared: str | None = None, strict: bool = True) -> str:
    """By the byte-order mark, else as UTF-8, else as `declared` or Windows-1252. Lines end in "\\n"."""
    from bs4.dammit import UnicodeDammit

    if data in (b"", codecs.BOM_UTF8, *_WIDE_MARKS):  # UnicodeDammit takes an empty result for a failure
        return ""
    decoded = UnicodeDammit(data, user_encodings=["utf-8", declared or "windows-1252"])
    text = decoded.unicode_markup or ""
    is_guess = not declared and not (decoded.original_encoding or "utf").startswith("utf")
    if strict and is_guess and (decoded.original_encoding != "windows-1252" or _is_garbled(text)):
        raise UnusableError("its encoding is not UTF-8, UTF-16 or Windows-1252 throughout. Save it as UTF-8")
    return text.replace("\r\n", "\n").replace("\r", "\n").removesuffix("\x1a")


def _is_garbled(text: str) -> bool:
    """Any bytes are valid Windows-1252, so a file in another encoding would be indexed as nonsense."""
    return len(set(_OTHER_SCRIPT.findall(text))) > 1 or bool(_MISREAD_UTF8.search(text))
