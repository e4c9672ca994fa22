"""Join the spellings of one label or one annotator, and say so."""

import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import replace

import pandas as pd

from crowdjury.importers.sheet import listing
from crowdjury.model.ballots import Ballots
from crowdjury.model.policy import Policy

_WHOLE_NUMBER = re.compile(r"(-?[0-9]+)[.,]0{1,2}")


def fold(text: str) -> str:
    """What is left of a spelling without letter case, spacing, and the .0 that programs add to whole numbers."""
    folded = " ".join(unicodedata.normalize("NFC", text).casefold().split())
    return found[1] if (found := _WHOLE_NUMBER.fullmatch(folded)) else folded


def join_labels(ballots: Ballots, policy: Policy) -> Ballots:
    answers, notes = ballots.answers.copy(), list(ballots.notes)
    for question in ballots.form.questions:
        if question.type == "choices":
            own = policy.question(question.name)
            rows = (answers["question"] == question.name) & (answers["answer"] != "")
            official = [*question.choices, *own.sides, *own.label_map.values(), *own.label_map]
            answers.loc[rows, "answer"], joined = _join(answers.loc[rows, "answer"], official)
            notes += [f"{listing(others)} read as the label {listing([label])}." for label, others in joined.items()]
    return replace(ballots, answers=answers, notes=tuple(notes))


def join_workers(workers: pd.Series) -> tuple[pd.Series, list[str]]:
    workers, joined = _join(workers, ())
    return workers, [f"{listing(others)} read as the annotator {listing([name])}." for name, others in joined.items()]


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
