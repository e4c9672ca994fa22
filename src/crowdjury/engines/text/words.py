"""Cut a text into words, in any script, and count the edits between two texts."""

import unicodedata
from collections.abc import Sequence
from typing import NamedTuple

import regex
from rapidfuzz.distance import Levenshtein

# Chinese, Japanese, Thai, Lao, Khmer and Burmese put no space between words, so each character counts as one.
_UNSPACED = r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Line_Break=Complex_Context}]"
_LETTER = rf"[\w--{_UNSPACED}]"
_WORD = regex.compile(
    rf"""(
        (?:(?<![\w-])[-.](?=\d))?                                          # a number keeps its sign
        {_LETTER}+ (?:(?:['\u2019]|(?<=\d)[-.,:/](?=\d)){_LETTER}+)*       # don't, 3.50, 12:30
      | (?={_UNSPACED}|[\p{{Symbol}}%\#&@])\X
    )""",
    regex.VERBOSE | regex.VERSION1,
)


class Words(NamedTuple):
    keys: list[str]  # what is compared: each word without its case
    spellings: list[str]
    gaps: list[str]  # the spaces and punctuation before each word, and after the last


def split(text: str) -> Words:
    """A text of punctuation alone, such as "?", is one word."""
    pieces = _WORD.split(text)
    pieces = pieces if len(pieces) > 1 else ["", text, ""]
    spellings = pieces[1::2]
    keys = [word.lower() for word in spellings] if text.isascii() else list(map(_key, spellings))
    return Words(keys, spellings, pieces[::2])


def _key(word: str) -> str:
    return unicodedata.normalize("NFKC", word).casefold().replace("\u2019", "'")


def edits(one: Sequence[str], other: Sequence[str]) -> int:
    """The words that must be changed, added or dropped."""
    return Levenshtein.distance(one, other, score_hint=32)


def apart(one: Sequence[str], other: Sequence[str]) -> float:
    """The edits, as a share of the longer text's words."""
    return edits(one, other) / max(len(one), len(other), 1)
