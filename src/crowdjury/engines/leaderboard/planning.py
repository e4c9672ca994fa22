"""Which two models to compare next, and on which prompt.

A vote on two models narrows every gap that either of them is in. Its gain is the share of variance that it takes from
the gaps that the goal still leaves open, the most doubtful first. It counts for less where its two answers have been
read before, so a new prompt comes before a second pair on an old one, and that before a second vote. Votes are picked
one by one, and each counts as cast.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

import numpy as np
import pandas as pd
from scipy.special import expit, ndtr

from crowdjury.engines.ids import as_index, encode_ids
from crowdjury.engines.leaderboard.stopping import Answer, Gaps, Goal, answer_goal, is_resolved

FIRST_VOTES = 20  # a model with fewer is in every new task, unless it is placed already
SHARED_BY_READINGS = 0.4  # the correlation of two votes on one answer, for planning
LEAST_WORTH = 0.1  # we stop once the best vote on offer tells less than this share of what one on a new prompt would
MOST_VOTES = 3  # on one task

Pick = tuple[int, int, int, float]  # a prompt, two models and the gain


@dataclass(frozen=True)
class Plan:
    answer: Answer
    tasks: pd.DataFrame  # as `next_tasks` gives them
    exhausted: bool  # the goal is open and no vote is on its way, but the prompts have little more to tell


def plan_evaluation(
    offered: pd.DataFrame,
    tasks: pd.DataFrame,
    pairs: pd.DataFrame,
    goal: Goal,
    count: int,
    most_votes: int = MOST_VOTES,
) -> Plan:
    """Whether the goal is answered and, if not, up to `count` votes to ask for. `next_tasks` has the arguments."""
    answer = answer_goal(pairs, offered["model"].unique().tolist(), goal)
    wanted = 0 if answer.answered else max(count, 1)
    found = next_tasks(offered, tasks, pairs, goal, wanted, most_votes, LEAST_WORTH)
    return Plan(answer, found[:count], not answer.answered and found.empty and not tasks["pending"].any())


def next_tasks(
    offered: pd.DataFrame,
    tasks: pd.DataFrame,
    pairs: pd.DataFrame,
    goal: Goal,
    count: int,
    most_votes: int = 1,
    least_worth: float = 0,
) -> pd.DataFrame:
    """A row for each of up to `count` votes: `prompt`, `left`, `right`, `gain` and `task`.

    `task` is None for a new task, whose sides are drawn at random. Otherwise it is the one that should get another
    vote. No task is in two rows. The same arguments give the same rows.

    Args:
        offered: `prompt` and `model`, a row for each answer.
        tasks: Those made so far. Index task; `prompt`, `left`, `right`, the `votes` that it has, and how many more are
            `pending`. One that has neither, as when everybody skipped it, is not asked again.
        pairs: The leaderboard's.
        goal: The lead's question.
        count: The most rows.
        most_votes: On one task.
        least_worth: See `LEAST_WORTH`.
    """
    (prompt,), prompts = encode_ids(offered["prompt"])
    (model,), models = encode_ids(offered["model"])
    has_answer = np.zeros((len(prompts), len(models)), bool)
    has_answer[prompt, model] = True
    made = np.column_stack(
        [
            ids.get_indexer(as_index(tasks[name]))
            for name, ids in (("prompt", prompts), ("left", models), ("right", models))
        ]
    )
    known = (made >= 0).all(axis=1) & (made[:, 1] != made[:, 2])
    made, tasks = made[known], tasks[known]
    votes, pending = (tasks[name].to_numpy(int) for name in ("votes", "pending"))
    rng = np.random.default_rng([len(tasks), votes.sum()])
    gaps = Gaps.read(pairs, models.tolist())
    picks = pick_votes(gaps, goal, has_answer, made, votes, pending, most_votes, least_worth, rng)

    old = {(at, frozenset(two)): (*two, task) for (at, *two), task in zip(made.tolist(), tasks.index, strict=True)}
    rows = []
    for at, one, other, gain in islice(picks, count):
        left, right, task = old.get((at, frozenset((one, other)))) or (*rng.permutation([one, other]), None)
        rows.append((prompts[at], models[left], models[right], gain, task))
    return pd.DataFrame(rows, columns=["prompt", "left", "right", "gain", "task"], dtype=object).astype({"gain": float})


def pick_votes(
    gaps: Gaps,
    goal: Goal,
    has_answer: np.ndarray,
    made: np.ndarray,
    votes: np.ndarray,
    pending: np.ndarray,
    most_votes: int,
    least_worth: float,
    rng: np.random.Generator,
) -> Iterator[Pick]:
    """`next_tasks` in numbers. `has_answer` is prompts by models, and a row of `made` is a prompt and two models."""
    size = len(gaps.models)
    doubt, is_open = _doubt(gaps, goal)
    information = expit(gaps.lead) * expit(-gaps.lead)  # of one vote
    waiting = np.zeros((size, size))
    np.add.at(waiting, (made[:, 1], made[:, 2]), pending)
    covariance = _covariance(gaps.variance)
    covariance = np.linalg.solve(
        np.eye(size) + covariance @ _laplacian((waiting + waiting.T) * information), covariance
    )

    readings = np.zeros(has_answer.shape)
    np.add.at(readings, (made[:, :1], made[:, 1:]), (votes + pending)[:, None])
    closed = (pending > 0) | (votes == 0) | (votes >= most_votes)
    can_meet = np.triu(has_answer.T.astype(float) @ has_answer > 0, 1)
    # Each pair's best prompt can only get worse, so its novelty is worked out anew only when the pair is at the top.
    novelty, repeats = can_meet.astype(float), dict[tuple[int, int], np.ndarray]()
    shuffled = rng.random(len(has_answer))

    while novelty.any():
        gain = _contrasts(covariance @ doubt @ covariance) / (1 / information + _contrasts(covariance))
        worth = gain * novelty * (gain * novelty >= least_worth * gain[can_meet].max())
        is_new = is_open & (readings.sum(axis=0) < FIRST_VOTES)
        if (with_new := worth * (is_new[:, None] | is_new)).any():
            worth = with_new
        if not worth.max() > 0:
            return
        one, other = divmod(int(worth.argmax()), size)
        if (one, other) not in repeats:
            own = (made[:, 1:].min(axis=1) == one) & (made[:, 1:].max(axis=1) == other)
            repeats[one, other] = np.where(has_answer[:, one] & has_answer[:, other], 0, np.inf)
            np.add.at(repeats[one, other], made[own, 0], np.where(closed[own], np.inf, votes[own]))
        read = (readings[:, one] + readings[:, other] + repeats[one, other]) / 2
        at = int(np.argmin(read + 1e-6 * (readings.sum(axis=1) + shuffled)))
        if (fresh := (1 + SHARED_BY_READINGS * read[at]) ** -2) < novelty[one, other]:
            novelty[one, other] = fresh
            continue
        yield at, one, other, float(worth[one, other])
        moved = covariance[one] - covariance[other]
        covariance = covariance - np.outer(moved, moved) / (
            1 / (fresh * information[one, other]) + moved[one] - moved[other]
        )
        readings[at, [one, other]] += 1
        repeats[one, other][at] = np.inf


def _doubt(gaps: Gaps, goal: Goal) -> tuple[np.ndarray, np.ndarray]:
    """The weights of the gaps' variances, as a Laplacian, and which models are in an open pair."""
    high, low = gaps.asked(goal)
    lead, variance = gaps.lead[high, low], np.maximum(gaps.variance[high, low], 1e-12)
    is_open, weight = ~is_resolved(lead, variance, goal.margin), np.zeros_like(gaps.lead)
    # The root keeps some votes on the pairs that are nearly decided, since all must be. A resolved pair keeps a trace,
    # for a caller who wants tasks whether the goal is answered or not.
    weight[high, low] = np.where(is_open, np.sqrt(ndtr(-np.abs(lead) / np.sqrt(variance))), 1e-4) / variance
    return _laplacian(weight + weight.T), np.isin(np.arange(len(weight)), np.r_[high[is_open], low[is_open]])


def _covariance(gap_variance: np.ndarray) -> np.ndarray:
    """Of scores that have these gaps and sum to zero."""
    centre = np.eye(len(gap_variance)) - 1 / max(len(gap_variance), 1)
    values, vectors = np.linalg.eigh(-centre @ gap_variance @ centre / 2)
    return vectors * np.maximum(values, 1e-9) @ vectors.T


def _laplacian(weight: np.ndarray) -> np.ndarray:
    return np.diag(weight.sum(axis=1)) - weight


def _contrasts(table: np.ndarray) -> np.ndarray:
    """For each two models, the table's quadratic form at their difference."""
    return table.diagonal()[:, None] + table.diagonal() - 2 * table
