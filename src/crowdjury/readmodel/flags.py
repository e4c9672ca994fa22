"""Say what is wrong with an annotator's votes, but only where the evidence leaves little doubt."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import bdtrc

from crowdjury import kinds
from crowdjury.model.columns import Table, length, objects
from crowdjury.model.flags import FLAG_SORTS
from crowdjury.model.questions import Question

FEWEST = 20  # votes, or tasks, before anybody is flagged
FALSE_ALARM = 0.01  # the chance that one test flags anyone at all in a blameless team
# A difference must also be large: with enough votes, every harmless habit is significant.
LEANING = 0.2
SKIPPING = 0.25
HASTE = 0.25  # of the team's usual time


class Flag(NamedTuple):
    title: str
    evidence: str


class Usual(NamedTuple):
    """What is usual on one question."""

    chance: float  # the accuracy of a blind guess
    accuracy: float | None  # the median annotator's
    seconds: float | None  # the median annotator's median


def raise_flags(question: Question, people: Table, team: Usual) -> Table:
    """For each annotator: the list of their `flags`, and a column for each sort of flag."""
    flags: list[list[Flag]] = [[] for _ in range(length(people))]
    level = FALSE_ALARM / max(len(flags), 1)
    columns = {name: np.zeros(len(flags), bool) for name in FLAG_SORTS}
    for name, found in {
        "leaning": _leaning(question, people, level),
        "guessing": _guessing(people, team),
        "very_fast": _hasty(people, team, level),
        "skips_often": _skipping(people, level),
    }.items():
        for person, flag in found.items():
            if people["listed"][person]:
                flags[person].append(flag)
                columns[name][person] = True
    return columns | {"flags": objects(flags)}


def flag_columns(workers: Table, people: Table, questions: Sequence[Question]) -> Table:
    """FLAG_COLUMNS for the rows of a judgement's `workers`."""
    number = {question.name: at for at, question in enumerate(questions)}
    row = {key: at for at, key in enumerate(zip(people.get("number", ()), people["worker"], strict=True))}
    rows = [
        row.get((number[name], worker)) for name, worker in zip(workers["question"], workers["worker"], strict=True)
    ]
    columns = {name: np.array([at is not None and people[name][at] for at in rows], bool) for name in FLAG_SORTS}
    raised: list[list[Flag]] = [[] if at is None else people["flags"][at] for at in rows]
    evidence = [" ".join(f"{title}: {text}" for title, text in own) or None for own in raised]
    return {"flagged": np.array([*map(bool, raised)], bool), **columns, "flag_evidence": objects(evidence)}


def _guessing(people: Table, team: Usual) -> dict[int, Flag]:
    """Even the top of their interval is nearer to a blind guess than to the team."""
    if team.accuracy is None:
        return {}
    high, votes = people["accuracy_high"], people["votes"]
    bar = max(team.chance, (team.chance + team.accuracy) / 2)
    return {
        at: Flag(
            "Worse than guessing" if high[at] < team.chance else "Close to guessing",
            f"Accuracy is at most {high[at]:.0%} over {votes[at]:,} votes. "
            f"A blind guess gets {team.chance:.0%}, and the median annotator {team.accuracy:.0%}.",
        )
        for at in np.flatnonzero((votes >= FEWEST) & (high < bar)).tolist()
    }


def _leaning(question: Question, people: Table, level: float) -> dict[int, Flag]:
    """McNemar's test of their favourite answer against the verdicts of the same tasks."""
    votes, chosen, due, both = (people[name] for name in ("compared", "favoured", "favourite_due", "favourite_right"))
    clear = _at_least(chosen - both, chosen + due - 2 * both, 0.5) < level
    flags = {}
    for at in np.flatnonzero((votes >= FEWEST) & (chosen - due >= LEANING * votes) & clear).tolist():
        title, name = kinds.of(question).view.favourite(question, people["favourite"][at])
        flags[at] = Flag(
            title,
            f"Chose {name} in {chosen[at] / votes[at]:.0%} of {votes[at]:,} votes. "
            f"It is {'near ' if question.tolerance else ''}the verdict on {due[at] / votes[at]:.0%} of those tasks.",
        )
    return flags


def _hasty(people: Table, team: Usual, level: float) -> dict[int, Flag]:
    """A sign test of their times against a small part of the team's."""
    timed, rushed = people["timed"], people["rushed"]
    return {
        at: Flag(
            "Very fast",
            f"Took under {HASTE * (team.seconds or 0):.1f} s on {rushed[at]:,} of {timed[at]:,} tasks. "
            f"The median annotator takes {team.seconds:.1f} s.",
        )
        for at in np.flatnonzero((timed >= FEWEST) & (_at_least(rushed, timed, 0.5) < level)).tolist()
    }


def _skipping(people: Table, level: float) -> dict[int, Flag]:
    skips, seen = people["skips"], people["seen"]
    others_seen = seen.sum() - seen
    usual = (skips.sum() - skips) / np.maximum(others_seen, 1)
    clear = _at_least(skips, seen, np.clip(usual, 0.05, 1)) < level
    often = (np.minimum(seen, others_seen) >= FEWEST) & (skips >= (usual + SKIPPING) * seen)
    return {
        at: Flag("Skips often", f"Skipped {skips[at]:,} of {seen[at]:,} tasks. The others skip {usual[at]:.0%}.")
        for at in np.flatnonzero(often & clear).tolist()
    }


def _at_least(successes: np.ndarray, trials: np.ndarray, chance: float | np.ndarray) -> np.ndarray:
    return bdtrc(successes - 1, trials, chance)
