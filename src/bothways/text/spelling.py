"""The words that one typing error could have turned into a given word."""

import string
from functools import cache

SHORTEST_CORRECTED, LONGEST_CORRECTED = 4, 30
_ALPHABETS = [(0x3B1, 0x3CA), (0x430, 0x460), (0x561, 0x587), (0x5D0, 0x5EB), (0x621, 0x64B), (0x10D0, 0x10F1)]


def near_spellings(word: str) -> list[str]:
    """Every string one omitted, added, swapped or replaced letter away.

    Looking these up costs the same at any size of vocabulary, and needs no list of its words.
    """
    if not SHORTEST_CORRECTED <= len(word) <= LONGEST_CORRECTED:
        return []
    letters = _alphabet(word[0]) or "".join(dict.fromkeys(word))
    # Most short words are one replaced letter from several others: foot, food, fool.
    replacements, spellings = letters if len(word) > SHORTEST_CORRECTED else "", []
    for at in range(len(word) + 1):
        head, tail = word[:at], word[at:]
        spellings += [head + letter + tail for letter in letters]
        if rest := tail[1:]:
            spellings.append(head + rest[0] + tail[0] + rest[1:])
        if tail:
            spellings += [head + letter + rest for letter in ("", *replacements)]
    return spellings


@cache
def _alphabet(letter: str) -> str:
    if letter.isascii():
        return string.ascii_lowercase
    return "".join(
        chr(code) for first, past in _ALPHABETS if first <= ord(letter) < past for code in range(first, past)
    )
