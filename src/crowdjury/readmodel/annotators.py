"""Describe each annotator's work on one question: accuracy, confusion, skips and pace."""

from collections.abc import Sequence
from datetime import date

import numpy as np
import pandas as pd

from crowdjury import kinds
from crowdjury.model.ballots import EXCLUDED, LATE, SKIPPED
from crowdjury.model.columns import Table, length, lists_by, objects, pick, places, take
from crowdjury.model.judgement import Finding
from crowdjury.model.questions import Question
from crowdjury.readmodel.flags import HASTE, Flag, Usual, raise_flags

DISPUTES = 8  # examples kept of an annotator's votes against the verdict
SAMPLE = 2000  # pairs of a vote and another task's verdict, to find how often a blind guess agrees


def pace_and_skips(answers: Table, size: int) -> Table:
    """What does not depend on the question. `answers` has `person`, a number under `size`."""
    once = ~pd.Index(answers["annotation"]).duplicated()
    person, seconds = answers["person"][once], answers["seconds"][once].astype(float)
    skipped = answers["reason"][once] == SKIPPED
    timed = ~skipped & (seconds > 0)
    medians = _medians(person[timed], seconds[timed], size)
    rushed = timed & (seconds < HASTE * (_median(medians) or 0))
    late = answers["reason"] == LATE
    late_from = pd.Series(answers["day"][late]).groupby(answers["person"][late]).min()
    return {
        "seen": np.bincount(person, minlength=size),
        "skips": np.bincount(person[skipped], minlength=size),
        "seconds": medians,
        "timed": np.bincount(person[timed], minlength=size),
        "rushed": np.bincount(person[rushed], minlength=size),
        "excluded": np.bincount(answers["person"][answers["reason"] == EXCLUDED], minlength=size) > 0,
        "late": np.bincount(person[answers["reason"][once] == LATE], minlength=size),
        "late_from": late_from.reindex(range(size), fill_value=0).to_numpy(int),
    }


def compare(question: Question, answers: Table, tasks: Table) -> Table:
    """The answers that a verdict can be set beside, with `said` and `verdict` as each person saw the task.

    `answers` are the question's votes, gold and excluded people's answers, with `task_row` in `tasks`.
    A vote is `tested` if somebody else has answered too.
    """
    known = pd.notna(answers["value"]) & pd.notna(tasks["verdict"])[answers["task_row"]]
    votes, kind = take(answers, known & ~answers["gold"].astype(bool)), kinds.of(question)
    task, unit, counts = votes["task_row"], tasks["unit"].astype(int), answers["reason"] == ""
    said, verdict = (
        kind.codec.mirror(values, votes["mirrored"]) for values in (votes["value"], tasks["verdict"][task])
    )
    voices = np.bincount(unit[answers["task_row"][counts]], minlength=len(unit))[unit[task]]
    agrees, tested = kind.agree(question, said, verdict), voices > (votes["reason"] == "")
    return votes | {"said": said, "verdict": verdict, "agrees": agrees, "tested": tested}


def describe(
    question: Question, people: Table, answers: Table, votes: Table, tasks: Table, workers: Table
) -> tuple[Table, Usual]:
    """`people` with their figures on one question. `votes` are what `compare` makes of `answers`."""
    size, gold, kind = length(people), answers["gold"].astype(bool), kinds.of(question)
    person, task, said, verdict, agrees = (votes[name] for name in ("person", "task_row", "said", "verdict", "agrees"))
    checked = tasks["gold"][task].astype(bool)
    codes, values = pd.factorize(np.concatenate([said, verdict]))
    said_code, verdict_code = np.split(codes, 2)

    def count(among: np.ndarray) -> np.ndarray:
        return np.bincount(person[among], minlength=size)

    width = max(len(values), 1)
    favourite = _modes(person, said_code, width, size)
    chose, due = said_code == favourite[person], kind.agree(question, values[favourite[person]], verdict)
    has_classes = bool(kind.view.classes(question))
    cells, counts = np.unique(
        (person * width + verdict_code) * width + said_code if has_classes else person[:0], return_counts=True
    )
    confusion = np.column_stack([values[cells // width % width], values[cells % width], counts.astype(object)])
    surest = np.flatnonzero(~agrees)[np.argsort(-tasks["confidence"][task[~agrees]], kind="stable")]
    fitted = places(workers["worker"], people["worker"])
    figures = [name for name in workers if name not in ("worker", "question", "votes")]
    table = people | {name: pick(workers[name], fitted) for name in figures}
    table |= {name: table[name].astype(float) for name in ("accuracy", "accuracy_high")}
    table |= {f"chose_{value}": count((values == value)[said_code]) for value in kind.view.counted}
    table |= {
        "votes": np.bincount(answers["person"][~gold], minlength=size),
        "compared": np.bincount(person, minlength=size),  # only an excluded person's vote can lack a verdict
        "agreed": count(agrees),
        "checked": count(checked),
        "checked_right": count(checked & agrees),
        "gold": np.bincount(answers["person"][gold], minlength=size),
        "favourite": pick(values, favourite, None),
        "favoured": count(chose),
        "favourite_due": count(due),
        "favourite_right": count(chose & due),
        "confusion": lists_by(cells // width**2, confusion, size),  # of [verdict, vote, count]
        "disputes": lists_by(person[surest], votes["row"][surest], size, DISPUTES),
    }
    chance = 1 / max(kind.view.choices(question, len(values)), 2)
    if len(said) and not has_classes:
        one, other = np.random.default_rng(0).integers(len(said), size=(2, SAMPLE))
        chance = kind.view.chance_of_guess(question, said[one], verdict[other])
    team = Usual(chance, _median(table["accuracy"]), _median(table["seconds"]))
    table |= raise_flags(question, table, team)
    # An excluded person's flags stay as the evidence, but ask nothing more of the reader.
    return table | {"flagged": table["flags"].astype(bool) & ~people["excluded"]}, team


def add_findings(people: Table, findings: Sequence[Finding]) -> None:
    """Flag those whom the engine noticed."""
    for finding in findings:
        for person in places(people["worker"], objects(finding.workers)).tolist():
            people["flags"][person].append(Flag(finding.sort.capitalize(), finding.text))
            people["flagged"][person] = people[finding.sort.replace(" ", "_")][person] = True


def falls(workers: np.ndarray, findings: Sequence[Finding]) -> np.ndarray:
    """The day from which each annotator's votes are best set aside, or 0."""
    latest_first = sorted((each for each in findings if each.since), key=lambda each: each.since, reverse=True)
    days = {each.workers[0]: date.fromisoformat(each.since).toordinal() for each in latest_first}
    return np.array([days.get(worker, 0) for worker in workers], int)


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
