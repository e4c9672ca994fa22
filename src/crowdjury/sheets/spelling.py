"""Join the spellings of one label or one annotator, and say so."""

import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable
from typing import Any

import pandas as pd

from crowdjury.sheets.sheet import as_text, listing

NO_ANSWER = ("na", "n/a", "nan", "<na>", "#n/a", "null", "none", "-", "?")  # where a number belongs, in lower case

_WHOLE_NUMBER = re.compile(r"(-?[0-9]+)[.,]0{1,2}")
# Label Studio keeps an upload as upload/PROJECT/RANDOM-NAME, so only NAME is the same on another server.
# Older versions left out the project, or the random part.
_UPLOAD = re.compile(
    r'(?<![^\s"])[^\s"]*?\b(upload/([0-9]+/)?([0-9a-f]{8}|[0-9a-f]{32})-|data/upload/[0-9]+/(?![0-9a-f]{8}-))'
)


def fold(text: str) -> str:
    """What is left of a spelling without letter case, width, spacing, a word's full stop, or a whole number's .0."""
    folded = " ".join(unicodedata.normalize("NFKC", text).casefold().split())
    if folded.endswith(".") and folded[-2:-1].isalpha():
        return folded[:-1]
    return found[1] if (found := _WHOLE_NUMBER.fullmatch(folded)) else folded


def join_spellings(values: pd.Series, what: str, notes: list[str], official: Iterable[str] = ()) -> pd.Series:
    """Spell each label or annotator in one way, and add to `notes` what was changed."""
    values, joined = _join(values, official)
    notes += [f"{listing(others)} read as the {what} {listing([name])}." for name, others in joined.items()]
    return values


def identity(value: Any) -> str:
    """A value as text, with each upload in it called by its own name."""
    text = as_text(value)
    return _UPLOAD.sub("", text) if "upload/" in text else text


def join_ids(ids: pd.Series) -> pd.Series:
    """Join only the ids that look exactly alike: one has no-break spaces, or its accents stored apart."""
    return _join(ids, (), lambda name: unicodedata.normalize("NFC", name).replace("\u00a0", " "))[0]


def lookalikes(ids: Iterable[str], what: str) -> list[str]:
    """Ids stay as typed, because letter case does tell some apart. Still, it is more often a slip."""
    spellings: dict[str, list[str]] = {}
    for name in ids:
        spellings.setdefault(fold(name), []).append(name)
    alike = [names for names in spellings.values() if len(names) > 1]
    if not alike:
        return []
    more = f" ({len(alike) - 1:,} more are like that)" if len(alike) > 1 else ""
    return [f"{listing(alike[0])} count as different {what}{more}. If they are one, spell them alike."]


def _join(
    values: pd.Series, official: Iterable[str], fold: Callable[[str], str] = fold
) -> tuple[pd.Series, dict[str, list[str]]]:
    """Each value in its official spelling, else its commonest; and the other spellings of each."""
    official = list(official)
    counts = Counter(values.tolist())
    chosen: dict[str, str] = {}
    for spelling in [*official, *(name.strip() for name in sorted(counts, key=lambda n: (-counts[n], n)))]:
        chosen.setdefault(fold(spelling), spelling)
    changes = {name: chosen[fold(name)] for name in counts if name not in official and chosen[fold(name)] != name}
    joined: dict[str, list[str]] = {}
    for name in sorted(changes):
        joined.setdefault(changes[name], []).append(name)
    return values.map(lambda name: changes.get(name, name)).astype(object) if changes else values, joined
