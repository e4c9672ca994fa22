"""The public result, and the tables that it is made of."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from crowdjury.engines.ids import as_index
from crowdjury.engines.intervals import beta_interval, lost_votes
from crowdjury.engines.labels.result import NO_CHANGES, NO_COPIERS, NO_MODELS
from crowdjury.engines.pairs.comparisons import Comparisons
from crowdjury.engines.pairs.crowd_check import CrowdCheck
from crowdjury.engines.pairs.dag import ends
from crowdjury.engines.pairs.estimates import ContestVerdicts, RankingFit
from crowdjury.engines.pairs.ranks import rank_intervals, ranks
from crowdjury.engines.tables import or_na, or_nan

USUAL_ANNOTATOR_VOTES = 35  # accuracies differ by about 0.07 within a crowd, as shares of this many votes do


@dataclass(frozen=True)
class RankingResult:
    """Verdicts, a ranking and what was learnt of the annotators. What an engine does not model is missing.

    Attributes:
        tasks: Index `task`; `winner` (missing for a tie), `side` ("left", "right" or "tie"), `confidence`,
            `difficulty`, `hard` and the task's own `votes`. Empty when the votes have no task column.
        items: Index `item`, best first within each `group`; `rank`, its 90% interval `rank_low` to `rank_high`,
            `score` (higher is better; agrees with `rank`) and `score_sd`. No order is claimed across groups.
        pairs: A row per compared pair: `group`, `winner` and `loser` (both missing for a tie), the `confidence` in
            that verdict, `difficulty`, `hard`, `votes`, and `overturned` where the pair's own majority points the other
            way. `higher` and `lower` are its two items as they are ranked, even in a tie. `task` is one that has the
            same verdict; there is none where each task is judged by its own votes.
        workers: Index `worker`, best first; `votes`, `accuracy`, its 90% interval `accuracy_low` to `accuracy_high`,
            `accuracy_easy`, `accuracy_hard` and `side_bias` (log-odds; positive favours the left).
        weights: `task`, `worker` and the `weight` of that vote in log-odds. Empty without a task column.
        converged: False when the fit stopped at its iteration limit.
        crowd: Whether the crowd as a whole may be tossing coins or clicking one side. Only `cgem` checks.
        models: Index `model`, closest to people first; its `answers`; its `agreement` with people, beside
            `people_agreement` with each other on the same tasks; `weight`, the mean log-odds that its answer adds;
            `can_replace`, whether it can stand in for an annotator; and if that is not yet known, `votes_needed`.
        without_models: The result from people and gold alone. None unless `models` was given.
        copiers: A row for each `worker` and `other` who seem to copy each other or one source: the `tasks` that they
            share, their `agreement` there, and the agreement `expected` if they worked apart. Their equal answers
            count once. It needs `cgem` and a task column.
        changes: A row for each `worker` whose accuracy changed: the time `since` which it has, their `votes` from then
            on, `accuracy_before` and `accuracy_since`. It needs a `time` column too.
    """

    tasks: pd.DataFrame
    items: pd.DataFrame
    pairs: pd.DataFrame
    workers: pd.DataFrame
    weights: pd.DataFrame
    converged: bool
    crowd: CrowdCheck | None = None
    models: pd.DataFrame = field(default_factory=NO_MODELS.copy)
    without_models: "RankingResult | None" = None
    copiers: pd.DataFrame = field(default_factory=NO_COPIERS.copy)
    changes: pd.DataFrame = field(default_factory=NO_CHANGES.copy)


def tabulate(data: Comparisons, fit: RankingFit) -> RankingResult:
    items, groups = as_index(data.item_ids, "item"), as_index(data.group_ids)
    tasks, workers = as_index(data.tasks.ids, "task"), as_index(data.worker_ids, "worker")
    rank = ranks(fit.score, data.group)
    return RankingResult(
        tasks=task_table(data, fit.verdicts, tasks),
        items=_items(data, fit, rank, items, groups),
        pairs=_pairs(data, fit, rank, items, groups, tasks),
        workers=_workers(data, fit, workers),
        weights=weight_table(data, fit.verdicts, tasks, workers),
        converged=bool(fit.converged),
        crowd=fit.crowd,
    )


def _answers(data: Comparisons, verdicts: ContestVerdicts) -> tuple[np.ndarray, np.ndarray]:
    """Each contest's answer and the confidence in it, for both its tasks and its pair."""
    probability = verdicts.probability
    lean = np.where((probability[:, 0] - probability[:, 2]).round(9) >= 0, 1, -1)
    if not data.per_task:
        lean[: len(data.pair)] = verdicts.direction
    rows = np.arange(len(lean))
    answer = np.where(probability[:, 1] > probability[rows, 1 - lean], 0, lean)
    confidence = probability[rows, 1 - answer]
    known = ~np.isnan(data.gold)
    answer[known], confidence[known] = data.gold[known], 1
    return answer, confidence


def task_table(data: Comparisons, verdicts: ContestVerdicts, index: pd.Index) -> pd.DataFrame:
    tasks = data.tasks
    answer, confidence = (each[tasks.contest] for each in _answers(data, verdicts))
    known = ~np.isnan(tasks.gold)
    answer[known], confidence[known] = tasks.gold[known], 1
    winner = data.item_ids[np.where(answer > 0, tasks.first, tasks.second)]
    winner[answer == 0] = None
    columns = {
        "winner": pd.Series(winner, index=index, dtype=object),
        "side": np.array(["right", "tie", "left"])[answer * tasks.shown + 1],
        "confidence": confidence,
        "difficulty": or_nan(verdicts.difficulty, tasks.contest),
        "hard": or_na(verdicts.hard, tasks.contest),
        "votes": np.bincount(data.votes.task[data.votes.task >= 0], minlength=len(index)),
    }
    return pd.DataFrame(columns, index=index)


def _items(data: Comparisons, fit: RankingFit, rank: np.ndarray, items: pd.Index, groups: pd.Index) -> pd.DataFrame:
    order = np.lexsort((rank, data.group))
    low = high = np.full(len(order), np.nan)
    if fit.score_sd is not None:
        low, high = rank_intervals(fit.score, fit.score_sd, data.group)
    columns = {
        "group": groups.array.take(data.group[order]),
        "rank": rank[order],
        "rank_low": low[order],
        "rank_high": high[order],
        "score": fit.score[order],
        "score_sd": or_nan(fit.score_sd, order),
    }
    return pd.DataFrame(columns, index=items.take(order))


def _pairs(
    data: Comparisons, fit: RankingFit, rank: np.ndarray, items: pd.Index, groups: pd.Index, tasks: pd.Index
) -> pd.DataFrame:
    edges, tally = fit.edges, data.pair_tally()
    higher, lower = ends(data.graph, edges.direction)
    order = np.argsort((data.group[higher] * len(rank) + rank[higher]) * len(rank) + rank[lower])
    # The ranking gives every pair a direction. But where a pair is a contest, its verdict is that contest's.
    answer, confidence, task = edges.direction.copy(), edges.confidence.copy(), np.full(len(order), None)
    contests = np.flatnonzero(data.isolated | (not data.per_task))
    answer[data.pair[contests]], confidence[data.pair[contests]] = (
        each[contests] for each in _answers(data, fit.verdicts)
    )
    shown, first = np.unique(data.tasks.contest, return_index=True)
    shared = np.isin(shown, contests)
    task[data.pair[shown[shared]]] = tasks[first[shared]].tolist()
    overturned, is_won = (tally[:, 0] - tally[:, 2]) * answer < 0, answer[order] != 0
    won, lost = (pd.Series(items.array.take(each[order])) for each in ends(data.graph, answer))
    if not is_won.all():
        won, lost = (each.astype(object).where(is_won, None) for each in (won, lost))
    columns = {
        "group": groups.array.take(data.group[higher[order]]),
        "winner": won,
        "loser": lost,
        "confidence": confidence[order],
        "difficulty": or_nan(edges.difficulty, order),
        "hard": or_na(edges.hard, order),
        "votes": tally.sum(axis=1)[order],
        "overturned": or_na(overturned if edges.can_overturn else None, order),
        "higher": items.array.take(higher[order]),
        "lower": items.array.take(lower[order]),
        "task": pd.Series(task[order], dtype=object),
    }
    return pd.DataFrame(columns)


def _workers(data: Comparisons, fit: RankingFit, index: pd.Index) -> pd.DataFrame:
    """Accuracy is the expected share of an annotator's votes that are right, counting two more at the crowd's rate."""
    votes, size = data.votes, len(index)
    gold = data.gold[votes.contest]
    right = np.where(np.isnan(gold), fit.verdicts.probability[votes.contest, 1 - votes.answer], gold == votes.answer)
    count = np.bincount(votes.worker, minlength=size)

    def share_right(among: np.ndarray) -> np.ndarray:
        # The two extra votes are split as the crowd's are, which keeps the whole between its easy and hard parts.
        share = among.mean() if len(among) else 0
        extra_right = (right @ among + 1.5 * share) / (len(right) + 2)
        hits = np.bincount(votes.worker, right * among, size) + 2 * extra_right
        return hits / np.maximum(np.bincount(votes.worker, among, size) + 2 * share, 1e-12)

    accuracy = share_right(np.ones(len(right)))
    # A vote on an uncertain verdict still counts for something, as we know what annotators are usually like.
    doubt = np.minimum(lost_votes(votes.worker, right, accuracy), count)
    evidence = count - doubt + doubt * USUAL_ANNOTATOR_VOTES / (doubt + USUAL_ANNOTATOR_VOTES) + 2
    low, high = beta_interval(accuracy, evidence, prior=0)
    columns = {"votes": count, "accuracy": accuracy, "accuracy_low": low, "accuracy_high": high}
    for name, flag in (("accuracy_easy", False), ("accuracy_hard", True)):
        columns[name] = np.full(size, np.nan)
        if fit.verdicts.hard is not None:
            among = fit.verdicts.hard[votes.contest] == flag
            columns[name] = np.where(np.bincount(votes.worker, among, size) > 0, share_right(among), np.nan)
    columns["side_bias"] = or_nan(fit.side_bias, np.arange(size))
    return pd.DataFrame(columns, index=index).iloc[np.argsort(-accuracy.round(9), kind="stable")]


def weight_table(data: Comparisons, verdicts: ContestVerdicts, tasks: pd.Index, workers: pd.Index) -> pd.DataFrame:
    votes = data.votes
    rows = np.flatnonzero(votes.task >= 0)
    rows = rows[np.argsort(votes.task[rows] * len(workers) + votes.worker[rows])]
    columns = {
        "task": tasks.array.take(votes.task[rows]),
        "worker": workers.array.take(votes.worker[rows]),
        "weight": or_nan(verdicts.weight, rows),
    }
    return pd.DataFrame(columns)
