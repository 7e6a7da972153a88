"""Show users' text in a terminal, where it has to stay text."""

import re
import unicodedata

# Control characters can move the cursor or retitle a window; direction overrides can reorder a line.
_UNSAFE = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def harmless(text: str) -> str:
    """`text` on one line, at the same length, so that offsets into it still hold."""
    return _UNSAFE.sub(lambda match: " " if match[0].isspace() else "\ufffd", text)


def fitted(text: str, columns: int) -> str:
    """`text` made harmless, and cut or padded to a width."""
    shown: list[str] = []
    used = 0
    for character in " ".join(harmless(text[: 8 * columns]).split()):
        if used + _width(character) > columns:
            while used >= columns:
                used -= _width(shown.pop())
            return "".join(shown) + "…".ljust(columns - used)
        shown.append(character)
        used += _width(character)
    return "".join(shown) + " " * (columns - used)


def _width(character: str) -> int:
    if unicodedata.category(character) in ("Mn", "Me", "Cf"):
        return 0
    return 2 if unicodedata.east_asian_width(character) in "WF" else 1
