"""Run the order engine on one question's votes, and rank the items that recur."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from functools import cache
from typing import Any

import msgspec
import numpy as np
import pandas as pd

from crowdjury.engines import orders
from crowdjury.engines.orders.leaderboard import MOST_NAMES, leaderboard
from crowdjury.kinds.engine import Engine, Fit, Verdicts, Votes
from crowdjury.kinds.order import items
from crowdjury.kinds.order.answers import DEFAULT, ORDERED, UNPLACED, as_answer, every_id
from crowdjury.model.parameters import NeedsFullFit, Parameters
from crowdjury.model.policy import QuestionPolicy
from crowdjury.model.questions import Question

RECURS = 2  # items are ranked if they are in this many tasks on average
_WORTHS = ["task", "worth", "worth_sd", "bucket_confidence"]


@dataclass(frozen=True)
class FittedOrders:
    engine: orders.OrderParameters
    ranked: bool
    any_as_shown: bool  # some vote left its order as it was shown


class OrderEngine(Engine):
    worker_columns = ("untouched",)

    def fit(self, votes: Votes) -> Fit:
        if votes.policy.engine:
            raise ValueError("orders have only one engine, so remove the key `engine`")
        (cast, gold), listed = votes.decoded(cache(_without_unplaced)), _listed(votes)
        lists = _lists(votes, listed, [*cast["answer"], *gold])
        shared, found = orders.fit(cast, lists, gold, votes.policy.tolerance)
        if lists.buckets and not lists.ordered_buckets:
            ranking, pairs, notes = pd.DataFrame(), pd.DataFrame(), _unordered_notes(votes.question, votes.policy)
        else:
            ranking, pairs, notes = _rank(votes.question, found, listed, set(gold.index), votes.earlier)
        fitted = FittedOrders(shared, ranked=not ranking.empty, any_as_shown=_any_as_shown(found))
        parameters = Parameters(fitted, whole_only=cast.empty or bool(lists.buckets and not shared.bucket_votes))
        verdicts = _verdicts(votes.question, lists, found, fitted.ranked)
        return Fit(parameters, found.workers, found.converged, ranking, pairs, notes, verdicts=verdicts)

    def predict(self, parameters: Parameters, votes: Votes) -> Verdicts:
        fitted, (cast, gold) = parameters.shared_as(FittedOrders), votes.decoded(cache(_without_unplaced))
        lists = _lists(votes, _listed(votes), [*cast["answer"], *gold])
        if not set(lists.buckets) <= set(fitted.engine.buckets):
            raise NeedsFullFit("one of the buckets is new since the last full fit")
        found = orders.predict(fitted.engine, cast, lists, gold)
        if _any_as_shown(found) and not fitted.any_as_shown:
            raise NeedsFullFit("this is the first order that was left as it was shown")
        return _verdicts(votes.question, lists, found, fitted.ranked)


def _any_as_shown(found: orders.OrderVerdicts) -> bool:
    return bool((found.weights["untouched"] > 0).any())


def _listed(votes: Votes) -> dict[Any, dict[str, items.Item]]:
    return {task: items.listed(votes.question, votes.data[task]) for task in votes.answers["task"].unique()}


def _lists(votes: Votes, listed: dict[Any, dict[str, items.Item]], answers: list[Any]) -> orders.Lists:
    choices, named = votes.question.choices, {name for each in answers if isinstance(each, dict) for name in each}
    ids: dict[Any, set[Any]] = {task: set() for task in listed}
    for task, answer in zip(votes.answers["task"], votes.answers["value"], strict=True):
        ids[task].update(every_id(answer))
    return orders.Lists(
        buckets=choices or sorted(named),
        ordered_buckets=len(choices) == 1 or bool(choices and votes.policy.ordered_buckets),
        default_bucket=votes.question.attributes.get(DEFAULT),
        # If the votes name other items than the task has now, its first order is unknown.
        shown={task: list(each) for task, each in listed.items() if each.keys() == ids[task]},
        items=ids,
    )


def _verdicts(question: Question, lists: orders.Lists, found: orders.OrderVerdicts, ranked: bool) -> Verdicts:
    worths: dict[Any, list[list[float]]] = {task: [] for task in found.tasks.index}
    for task, *figures in found.items.reindex(columns=_WORTHS, fill_value=1).itertuples(index=False):
        worths[task].append([round(figure, 4) for figure in figures])
    verdicts = [_with_unplaced(answer, set(lists.items[task])) for task, answer in found.tasks["answer"].items()]
    tasks = found.tasks.drop(columns="answer").assign(
        verdict=verdicts, label=verdicts, worths=[msgspec.json.encode(each).decode() for each in worths.values()]
    )
    attributes = question.attributes | ({ORDERED: "true"} if lists.ordered_buckets else {})
    return Verdicts(
        replace(question, tolerance=found.tolerance, attributes=attributes, ranked=ranked), tasks, found.weights
    )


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


def _with_unplaced(order: Any, ids: set[Any]) -> str | None:
    if isinstance(order, dict):
        order = order | {UNPLACED: list(ids - {item for column in order.values() for item in column})}
    return as_answer(order)


def _rank(
    question: Question,
    found: orders.OrderResult,
    listed: dict[Any, dict[str, items.Item]],
    gold: set[Any],
    earlier: Collection[Any],
) -> tuple[pd.DataFrame, pd.DataFrame, tuple[str, ...]]:
    """The ranking, its pairs and any note. A task whose every vote is probably untouched is left out."""
    meant = gold | set(found.weights.loc[found.weights["untouched"] < 0.5, "task"])
    rows = found.items[found.items["task"].isin(meant.difference(earlier))]
    names = [items.name(listed[task].get(item, {"id": item})) for task, item in rows[["task", "item"]].to_numpy(object)]
    level = np.arange(len(rows))
    if "bucket" in rows:
        level = np.where(rows["is_sorted"], level, -1 - pd.factorize(rows["bucket"])[0])
    rows = rows.assign(item=names, level=level)[rows["task"].duplicated(keep=False)]
    if not (size := rows["item"].nunique()) or len(rows) < RECURS * size:
        return pd.DataFrame(), pd.DataFrame(), ()
    if size > MOST_NAMES:
        note = f"{question.name!r} has no ranking: {size:,} items recur, over the limit of {MOST_NAMES:,}."
        return pd.DataFrame(), pd.DataFrame(), (note,)
    return *leaderboard(rows), ()
