"""Rank the items that recur from task to task, such as the models whose answers are put in order.

An order of n items is n - 1 observations, not n(n - 1)/2, and a task's voters all look at the same answers. So the unit
is the task: in its verdict, an item's normal score is its strength, less the mean of the task's items, plus noise.
"""

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.sparse.csgraph import connected_components
from scipy.special import ndtr

from crowdjury.engines.ids import as_index, encode_ids
from crowdjury.engines.orders.worths import normal_scores
from crowdjury.engines.pairs.ranks import rank_intervals, ranks

MOST_NAMES = 2_000
LOG_ODDS = 1.7  # the logistic curve is close to the normal one, stretched by this


def leaderboard(orders: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The items and the pairs, as in `RankingResult`, from rows of `task` and `item`, each task's best first.

    A task's rows that have the same `level` are tied.
    """
    (task,), tasks = encode_ids(orders["task"])
    (item,), names = encode_ids(orders["item"])
    observed = normal_scores(orders.groupby(task).cumcount().to_numpy(), task)
    observed = pd.Series(observed).groupby([task, orders["level"].to_numpy()]).transform("mean").to_numpy()
    shown = sparse.csr_array((np.ones(len(task)), (task, item)))
    size, met = np.bincount(task), (shown.T @ shown).toarray()
    information = np.diag(np.bincount(item)) - (shown.T @ (shown / size[:, None])).toarray()
    group = connected_components(met)[1]
    covariance = np.linalg.inv(information + 0.5 * np.eye(len(names)))
    strength = covariance @ np.bincount(item, observed)
    residual = observed - strength[item] + (np.bincount(task, strength[item]) / size)[task]
    free = len(task) - len(tasks) - (information * covariance).sum()
    noise = (residual @ residual + 2) / (free + 2)

    # Only differences within a group are known, so take out the doubt about the group's mean.
    variance = covariance.diagonal() - 2 / np.bincount(group)[group]
    score, sd = (LOG_ODDS / np.sqrt(2) * each for each in (strength / np.sqrt(noise), np.sqrt(variance.clip(1e-12))))
    rank, (low, high) = ranks(score, group), rank_intervals(score, sd, group)
    columns = {"group": group, "rank": rank, "rank_low": low, "rank_high": high, "score": score, "score_sd": sd}
    items = pd.DataFrame(columns, index=as_index(names, "item")).sort_values(["group", "rank"])

    winner, loser = np.nonzero((met > 0) & (rank[:, None] < rank))
    apart = covariance[winner, winner] + covariance[loser, loser] - 2 * covariance[winner, loser]
    pairs = {
        "group": group[winner],
        "winner": names[winner],
        "loser": names[loser],
        "confidence": ndtr((strength[winner] - strength[loser]) / np.sqrt(noise * apart)),
        "difficulty": np.nan,
        "hard": pd.array([None] * len(winner), "boolean"),
        "votes": met[winner, loser].astype(int),
        "overturned": pd.array([None] * len(winner), "boolean"),
        "higher": names[winner],
        "lower": names[loser],
    }
    return items, pd.DataFrame(pairs).iloc[np.lexsort((rank[loser], rank[winner], group[winner]))]
