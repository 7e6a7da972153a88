"""Tell from its tokenizer whether a model can read some text."""

import regex

from bothways.models.encoder import Encoder

_LETTER = regex.compile(r"\p{L}")
_NOT_LATIN = regex.compile(r"[[\p{L}\p{M}]--[\p{Latin}\p{Inherited}]]+", regex.V1)
_SYLLABLES = regex.compile(r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}]")
FOREIGN_SHARE, UNKNOWN_SHARE, SPELLED_OUT = 0.5, 0.1, 0.8


def cannot_read(encoder: Encoder, text: str) -> bool:
    """True for text mostly in a script whose characters the model lacks, or knows only one by one."""
    words = _NOT_LATIN.findall(text)
    letters = len(_LETTER.findall("".join(words)))  # without marks, which some tokenizers drop
    if letters <= FOREIGN_SHARE * len(_LETTER.findall(text)):
        return False
    tokens = encoder.model.tokenizer.encode(" ".join(words), add_special_tokens=False).tokens
    unknown = sum(token in ("[UNK]", "<unk>") for token in tokens)
    # Where a character is a syllable, one token for each is normal; Hangul cut into its letters is not.
    return unknown > UNKNOWN_SHARE * len(tokens) or len(tokens) > SPELLED_OUT * (
        letters + len(_SYLLABLES.findall(text))
    )
