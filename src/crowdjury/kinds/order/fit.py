"""Run the order engine on one question's votes, and rank the items that recur."""

from dataclasses import replace
from functools import cache
from typing import Any

import msgspec
import numpy as np
import pandas as pd

from crowdjury.engines.memory import Memory
from crowdjury.engines.orders import OrderResult, infer_orders
from crowdjury.engines.orders.leaderboard import MOST_NAMES, leaderboard
from crowdjury.kinds.engine import Votes
from crowdjury.kinds.order import items
from crowdjury.kinds.order.answers import DEFAULT, ORDERED, UNPLACED, as_answer, every_id
from crowdjury.kinds.remembering import Fit
from crowdjury.model.policy import QuestionPolicy
from crowdjury.model.questions import Question

RECURS = 2  # items are ranked if they are in this many tasks on average
_WORTHS = ["task", "worth", "worth_sd", "bucket_confidence"]


def fit_orders(
    question: Question, policy: QuestionPolicy, answers: pd.DataFrame, ballots: Votes, memory: Memory
) -> Fit:
    given = answers.assign(answer=answers["value"].map(cache(_without_unplaced)))
    seen = {name for answer in given["answer"] if isinstance(answer, dict) for name in answer}
    buckets = memory.keep_all("buckets", question.choices or sorted(seen))
    listed = {task: items.listed(question, ballots.data[task]) for task in answers["task"].unique()}
    ids: dict[Any, dict[Any, None]] = {task: {} for task in listed}
    for task, answer in zip(answers["task"], answers["value"], strict=True):
        ids[task] |= dict.fromkeys(every_id(answer))
    # If the votes name other items than the task has now, its first order is unknown.
    first = {task: list(each) for task, each in listed.items() if each.keys() == ids[task].keys()}
    ordered = len(question.choices) == 1 or bool(question.choices and policy.ordered_buckets)
    result = infer_orders(
        given.loc[~given["gold"], ["task", "worker", "answer"]],
        given[given["gold"]].set_index("task")["answer"],
        policy.tolerance,
        buckets=buckets,
        ordered_buckets=ordered,
        default_bucket=question.attributes.get(DEFAULT),
        shown=first,
        items=ids,
        memory=memory,
    )

    worths: dict[Any, list[list[float]]] = {task: [] for task in result.tasks.index}
    for task, *figures in result.items.reindex(columns=_WORTHS, fill_value=1).itertuples(index=False):
        worths[task].append([round(figure, 4) for figure in figures])
    verdicts = [_verdict(answer, ids[task]) for task, answer in result.tasks["answer"].items()]
    tasks = result.tasks.drop(columns="answer").assign(
        verdict=verdicts, label=verdicts, worths=[msgspec.json.encode(each).decode() for each in worths.values()]
    )
    attributes = question.attributes | ({ORDERED: "true"} if ordered else {})
    judged = replace(question, tolerance=result.tolerance, attributes=attributes)
    fit = Fit(judged, tasks, result.workers, result.weights, result.converged)
    if buckets and not ordered:
        return replace(fit, notes=_unordered_notes(question, policy))
    if memory.learning:
        fit = _with_ranking(fit, result, listed, set(answers.loc[answers["gold"], "task"]))
    return replace(fit, question=replace(judged, ranked=memory.keep("ranked", fit.question.ranked)))


def _unordered_notes(question: Question, policy: QuestionPolicy) -> tuple[str, ...]:
    if policy.ordered_buckets is False:
        return ()
    steps = [] if question.choices else ["pass --label-config FILE"]
    steps += [] if policy.ordered_buckets else [f"set questions.{question.name}.ordered_buckets to true in the policy"]
    return (
        f"The buckets of {question.name!r} are taken as categories: nothing is ranked, or compared across them. "
        f"If they go from best to worst, {' and '.join(steps)}.",
    )


def _without_unplaced(answer: str) -> Any:
    order = msgspec.json.decode(answer)
    return order if isinstance(order, list) else {name: each for name, each in order.items() if name != UNPLACED}


def _verdict(order: Any, ids: dict[Any, None]) -> str | None:
    if isinstance(order, dict):
        order = order | {UNPLACED: list(ids.keys() - {item for column in order.values() for item in column})}
    return as_answer(order)


def _with_ranking(fit: Fit, result: OrderResult, listed: dict[Any, dict[str, items.Item]], gold: set[Any]) -> Fit:
    """A task whose every vote is probably untouched says only how its list came, and is left out."""
    meant = gold | set(result.weights.loc[result.weights["untouched"] < 0.5, "task"])
    orders = result.items[result.items["task"].isin(meant)]
    names = [
        items.name(listed[task].get(item, {"id": item})) for task, item in orders[["task", "item"]].to_numpy(object)
    ]
    level = np.arange(len(orders))
    if "bucket" in orders:
        level = np.where(orders["is_sorted"], level, -1 - pd.factorize(orders["bucket"])[0])
    orders = orders.assign(item=names, level=level)[orders["task"].duplicated(keep=False)]
    if not (size := orders["item"].nunique()) or len(orders) < RECURS * size:
        return fit
    if size > MOST_NAMES:
        note = f"{fit.question.name!r} has no ranking: {size:,} items recur, over the limit of {MOST_NAMES:,}."
        return replace(fit, notes=(note,))
    ranking, pairs = leaderboard(orders)
    return replace(fit, question=replace(fit.question, ranked=True), ranking=ranking, pairs=pairs)
