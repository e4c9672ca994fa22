"""Judge a whole project: answers -> votes -> engines -> triage."""

from collections.abc import Collection, Iterable, Mapping

import numpy as np
import pandas as pd

from crowdjury.judge import audit as auditing
from crowdjury.judge.ballots import DRAFT, GOLD_WORKER, NO_ITEM, SKIPPED, Ballots
from crowdjury.judge.fit import Fit, fit_comparisons, fit_labels
from crowdjury.judge.judgement import PAIR_COLUMNS, RANKING_COLUMNS, TASK_COLUMNS, WORKER_COLUMNS, Judgement, Reading
from crowdjury.judge.layout import Layout, lay_out
from crowdjury.judge.people import find_people, listing_warnings
from crowdjury.judge.statuses import Earlier, assign_statuses
from crowdjury.judge.symptoms import chance_warnings, repeat_warnings
from crowdjury.judge.votes import classes, is_comparison, sort_answers
from crowdjury.labelstudio.questions import Question
from crowdjury.labelstudio.tasks import Id
from crowdjury.settings import Policy

_TASK_TYPES = {"confidence": float, "difficulty": float, "untempered": float, "hard": "boolean", "votes": int}
_TASK_TYPES |= {"gold": bool, "left_rank": "Int64", "right_rank": "Int64", "ranked_items": "Int64"}
_TASK_TYPES |= dict.fromkeys(["task", "question", "label", "verdict", "winner", "left", "right", "group"], object)


def judge(
    ballots: Ballots,
    policy: Policy,
    *,
    pool: Collection[Id] | None = None,
    earlier: Mapping[tuple[Id, str], Earlier] | None = None,
    claims: Iterable[auditing.Claim] = (),
    stalled: Collection[Id] = (),
    left: pd.Series | None = None,
    passive: Collection[str] = (),
) -> Judgement:
    """Only a live project or a replay has the keyword arguments.

    `pool` is who can still be asked (by default, all who answered); `claims` are the audited verdicts;
    `stalled` are the open tasks that nobody has taken for a long time; `left` is how many more votes each task
    could get, where that is known outright; `passive` questions get verdicts but hold no task open.
    """
    answers = sort_answers(ballots, policy)
    layouts = {
        question.name: lay_out(question, policy.question(question.name), ballots.data)
        for question in ballots.form.questions
        if is_comparison(question, policy.question(question.name))
    }
    for name, layout in layouts.items():
        lost = (answers["question"] == name) & (answers["reason"] == "") & ~answers["task"].isin(layout.sides.index)
        answers.loc[lost, ["reason", "gold"]] = [NO_ITEM, False]
    audit = auditing.measure(claims, answers[answers["gold"]], ballots.data)

    fits, tables, readings = {}, [], []
    answers["weight"] = np.nan
    for question in ballots.form.questions:
        rows = answers[(answers["question"] == question.name) & (answers["reason"] == "")]
        fit, reading = _fit(question, policy, rows, layouts.get(question.name), ballots.repeats_count)
        fits[question.name] = fit
        readings.append(reading)
        tables.append(_task_table(ballots, question, fit, rows, layouts.get(question.name), audit.caution))
        answers.loc[rows.index, "weight"] = _weights(rows, fit)
    tasks = _stack(tables, TASK_COLUMNS).astype(_TASK_TYPES)

    spent = answers.loc[(answers["reason"] != SKIPPED) & (answers["worker"] != GOLD_WORKER), "annotation"].nunique()
    everyone = answers.loc[~answers["gold"], "worker"].unique() if pool is None else pool
    tasks[["status", "in_doubt"]], statuses = assign_statuses(
        tasks,
        answers,
        policy,
        pool=set(everyone) - find_people(ballots, (*policy.experts, *policy.exclude_annotators)),
        earlier=earlier or {},
        conditional=[question.name for question in ballots.form.questions if question.conditional],
        passive=passive,
        shared={name: _shared_verdicts(layout) for name, layout in layouts.items() if not layout.per_task},
        spent=spent,
        stalled=stalled,
        left=left,
    )
    set_aside = answers.loc[answers["reason"] != "", "reason"].value_counts().to_dict()
    set_aside |= {DRAFT: ballots.drafts} if ballots.drafts else {}
    return Judgement(
        policy=policy,
        readings=tuple(readings),
        unjudged=ballots.form.unjudged,
        tasks=tasks,
        statuses=statuses,
        workers=_stack(
            [_keyed(fit.workers, name, "worker") for name, fit in fits.items() if not ballots.anonymous], WORKER_COLUMNS
        ),
        ranking=_stack([_keyed(fit.items, name, "item") for name, fit in fits.items()], RANKING_COLUMNS),
        pairs=_stack([fit.pairs.assign(question=name) for name, fit in fits.items()], PAIR_COLUMNS),
        answers=answers,
        probabilities={
            name: _tempered(fit.probabilities, answers, name, audit.caution)
            for name, fit in fits.items()
            if name not in layouts
        },
        set_aside=set_aside,
        spent=spent,
        audit=audit,
        warnings=(
            *ballots.notes,
            *ballots.form.warnings,
            *(note for layout in layouts.values() for note in layout.notes),
            *_warnings(ballots, policy, answers, fits),
        ),
        data=ballots.data,
        names=ballots.names,
        anonymous=ballots.anonymous,
    )


def _shared_verdicts(layout: Layout) -> pd.Series:
    """For each task, a number that it has in common with the tasks that show the same pair."""
    sides = layout.sides
    groups = sides["group"] if "group" in sides else [None] * len(sides)
    pairs = [(group, frozenset(pair)) for group, *pair in zip(groups, sides["left"], sides["right"], strict=True)]
    return pd.Series(pd.factorize(pd.Series(pairs, dtype=object))[0], sides.index)


def _fit(
    question: Question, policy: Policy, rows: pd.DataFrame, layout: Layout | None, repeats_count: bool
) -> tuple[Fit, Reading]:
    own = policy.question(question.name)
    if layout:
        reading = Reading(question, True, layout.per_task, layout.ranked, tuple(classes(question, own)))
        return fit_comparisons(question, own, rows, layout, repeats_count), reading
    fit = fit_labels(question, own, rows)
    return fit, Reading(question, False, classes=tuple(classes(question, own) or fit.probabilities.columns))


def _task_table(
    ballots: Ballots, question: Question, fit: Fit, rows: pd.DataFrame, layout: Layout | None, caution: float
) -> pd.DataFrame:
    index = pd.Index(list(ballots.data), dtype=object, name="task")
    table = fit.tasks.reindex(index)
    if layout and layout.ranked:
        table[["left", "right"]] = layout.sides[["left", "right"]].reindex(index)
    elif layout and question.left:
        table = table.join(layout.sides[["left", "right"]])
    elif layout:
        table["winner"] = None  # the items are unknown, so only the side can be named
    gold = index.isin(rows.loc[rows["gold"], "task"])
    return table.assign(
        question=question.name,
        votes=table["votes"].fillna(0),
        gold=gold,
        untempered=table["confidence"],
        confidence=np.where(gold, 1.0, auditing.temper(table["confidence"], caution)),
    ).reset_index()


def _weights(rows: pd.DataFrame, fit: Fit) -> np.ndarray:
    weights = fit.weights.astype({"task": object, "worker": object})
    keys = rows[["task", "worker"]].astype(object)
    return keys.merge(weights, how="left", on=["task", "worker"])["weight"].to_numpy(float)


def _tempered(probabilities: pd.DataFrame, answers: pd.DataFrame, question: str, caution: float) -> pd.DataFrame:
    """Lower each task's top probability as its confidence was, and hand the rest to the other classes."""
    if caution == 1 or probabilities.empty or probabilities.shape[1] < 2:
        return probabilities
    values = probabilities.to_numpy(float)
    is_top = np.arange(values.shape[1]) == values.argmax(axis=1)[:, None]
    top = auditing.temper(values.max(axis=1), caution)[:, None]
    rest = np.where(is_top, 0, values + 1e-12)
    tempered = np.where(is_top, top, (1 - top) * rest / rest.sum(axis=1, keepdims=True))
    gold = probabilities.index.isin(answers.loc[answers["gold"] & (answers["question"] == question), "task"])
    return pd.DataFrame(np.where(gold[:, None], values, tempered), probabilities.index, probabilities.columns)


def _keyed(table: pd.DataFrame, question: str, key: str) -> pd.DataFrame:
    return table.rename_axis(key).reset_index().astype({key: object}).assign(question=question)


def _stack(tables: list[pd.DataFrame], columns: list[str]) -> pd.DataFrame:
    filled = [table for table in tables if len(table)]
    return (pd.concat(filled, ignore_index=True) if filled else pd.DataFrame()).reindex(columns=columns)


def _warnings(ballots: Ballots, policy: Policy, answers: pd.DataFrame, fits: Mapping[str, Fit]) -> list[str]:
    warnings = [
        f"The fit of {name!r} did not converge: treat it as rough." for name, fit in fits.items() if not fit.converged
    ]
    if not fits:
        warnings.append("There is no question to judge. Add a single-choice Choices control, or a Pairwise one.")
    warnings += [
        f"The policy has settings for the question {name!r}, which this project lacks."
        for name in policy.questions
        if name not in fits
    ]
    warnings += listing_warnings(ballots, policy)
    return [*warnings, *repeat_warnings(answers, ballots.names), *chance_warnings(answers)]
