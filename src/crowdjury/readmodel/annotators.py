"""Describe each annotator's work on one question: accuracy, confusion, side, skips and pace."""

import numpy as np
import pandas as pd

from crowdjury.model.ballots import EXCLUDED, SKIPPED
from crowdjury.model.questions import Question
from crowdjury.readmodel.columns import Table, length, lists_by, other_side, pick, places, take
from crowdjury.readmodel.flags import HASTE, Team, raise_flags

DISPUTES = 8  # examples kept of an annotator's votes against the verdict
RATES = ("accuracy", "accuracy_low", "accuracy_high", "accuracy_easy", "accuracy_hard", "side_bias")


def conduct(answers: Table, size: int) -> Table:
    """What does not depend on the question. `answers` has `person`, a number under `size`."""
    once = np.diff(answers["annotation"], prepend=np.nan) != 0  # an annotation's rows are next to each other
    person, seconds = answers["person"][once], answers["seconds"][once].astype(float)
    skipped = answers["reason"][once] == SKIPPED
    timed = ~skipped & (seconds > 0)
    medians = _medians(person[timed], seconds[timed], size)
    rushed = timed & (seconds < HASTE * (_median(medians) or 0))
    return {
        "seen": np.bincount(person, minlength=size),
        "skips": np.bincount(person[skipped], minlength=size),
        "seconds": medians,
        "timed": np.bincount(person[timed], minlength=size),
        "rushed": np.bincount(person[rushed], minlength=size),
        "excluded": np.bincount(answers["person"][answers["reason"] == EXCLUDED], minlength=size) > 0,
    }


def describe(reading: Question, people: Table, answers: Table, tasks: Table, workers: Table) -> tuple[Table, Team]:
    """`people` with their figures on one question. Sides are counted as each person saw them.

    `answers` are its votes, gold and excluded people's answers, with `task_row` in `tasks`.
    """
    size, gold = length(people), answers["gold"].astype(bool)
    votes = take(answers, ~gold & pd.notna(answers["value"]) & pd.notna(tasks["verdict"])[answers["task_row"]])
    person, task = votes["person"], votes["task_row"]
    seen = [other_side(values, votes["mirrored"]) for values in (votes["value"], tasks["verdict"][task])]
    codes, classes = pd.factorize(np.concatenate(seen))
    said, verdict = codes[: len(person)], codes[len(person) :]
    agrees, checked = said == verdict, tasks["gold"][task].astype(bool)

    def count(among: np.ndarray) -> np.ndarray:
        return np.bincount(person[among], minlength=size)

    width = max(len(classes), 1)
    favourite = _modes(person, said, width, size)
    chose, due = said == favourite[person], verdict == favourite[person]
    cells, counts = np.unique((person * width + verdict) * width + said, return_counts=True)
    confusion = np.column_stack([classes[cells // width % width], classes[cells % width], counts.astype(object)])
    surest = np.flatnonzero(~agrees)[np.argsort(-tasks["confidence"][task[~agrees]], kind="stable")]
    fitted = places(workers["worker"], people["worker"])
    table = people | {name: pick(workers[name].astype(float), fitted) for name in RATES}
    table |= {
        "votes": np.bincount(answers["person"][~gold], minlength=size),
        "compared": np.bincount(person, minlength=size),  # only an excluded person's vote can lack a verdict
        "agreed": count(agrees),
        "checked": count(checked),
        "checked_right": count(checked & agrees),
        "gold": np.bincount(answers["person"][gold], minlength=size),
        "left": count((classes == "left")[said]),
        "right": count((classes == "right")[said]),
        "favourite": pick(classes, favourite, None),
        "favoured": count(chose),
        "favourite_due": count(due),
        "favourite_right": count(chose & due),
        "confusion": lists_by(cells // width**2, confusion, size),  # of [verdict, vote, count]
        "disputes": lists_by(person[surest], votes["row"][surest], size, DISPUTES),
    }
    chance = 1 / max(len(classes) if reading.comparison else len(reading.classes), 2)
    team = Team(chance, _median(table["accuracy"]), _median(table["seconds"]), reading.comparison)
    flags = raise_flags(table, team)
    # An excluded person's flags stay as the evidence, but ask nothing more of the reader.
    return table | {"flags": flags, "flagged": flags.astype(bool) & ~people["excluded"]}, team


def _modes(owner: np.ndarray, value: np.ndarray, width: int, size: int) -> np.ndarray:
    cells, counts = np.unique(owner * width + value, return_counts=True)
    cells = cells[np.argsort(-counts, kind="stable")]
    owners, first = np.unique(cells // width, return_index=True)
    modes = np.full(size, -1)
    modes[owners] = cells[first] % width
    return modes


def _medians(owner: np.ndarray, values: np.ndarray, size: int) -> np.ndarray:
    return pd.Series(values).groupby(owner).median().reindex(range(size)).to_numpy(float)


def _median(values: np.ndarray) -> float | None:
    known = values[~np.isnan(values)]
    return float(np.median(known)) if len(known) else None
