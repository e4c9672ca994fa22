"""A crowd's score under our engine and under the plain rule, and how often the confidence holds."""

from collections import Counter
from itertools import combinations

import numpy as np
import pandas as pd

from crowdjury.engines.orders import infer_orders
from crowdjury.engines.sets import infer_multilabel, infer_taxonomy
from kit.crowds.sets import Crowd


def infer(crowd: Crowd):
    if crowd.kind == "order":
        return infer_orders(crowd.votes, shown=crowd.shown)
    return (infer_taxonomy if crowd.kind == "taxonomy" else infer_multilabel)(crowd.votes)


def score(crowd: Crowd) -> dict[str, float]:
    """`ours` and `plain` are F1 over nodes beside a strict majority, or Kendall's tau beside Borda's count."""
    result, truth = infer(crowd), list(crowd.truth.values())
    tasks = result.tasks.loc[list(crowd.truth)]
    cast = crowd.votes.groupby("task")["answer"].agg(list).loc[list(crowd.truth)]
    if crowd.kind == "order":
        ours, plain = (np.array([*map(_tau, answers, truth)]) for answers in (tasks["answer"], map(_borda, cast)))
        right, scores = (1 - ours) / 2 <= result.tolerance + 1e-9, {"ours": ours.mean(), "plain": plain.mean()}
    else:
        nodes = _nodes if crowd.kind == "taxonomy" else set
        ours, true = [*map(nodes, tasks["answer"])], [*map(nodes, truth)]
        plain = [_majority([*map(nodes, answers)]) for answers in cast]
        right, scores = np.equal(ours, true), {"ours": _f1(ours, true), "plain": _f1(plain, true)}
    confidence = tasks["confidence"].to_numpy()
    gaps, sure = pd.Series(confidence - right).groupby(np.minimum(confidence * 5, 4).astype(int)), confidence >= 0.9
    return scores | {
        "claimed": confidence.mean(),
        "right": right.mean(),
        "calibration_error": gaps.sum().abs().sum() / len(right),
        "share_sure": sure.mean(),
        "right_when_sure": right[sure].mean() if sure.any() else np.nan,
    }


def _nodes(paths):
    return {tuple(path[: end + 1]) for path in paths for end in range(len(path))}


def _majority(answers):
    return {
        node for node, count in Counter(node for each in answers for node in each).items() if count > len(answers) / 2
    }


def _f1(answers, truth):
    return 2 * sum(map(len, map(set.intersection, answers, truth))) / sum(map(len, answers + truth))


def _borda(orders):
    return sorted(sorted(orders[0]), key=lambda item: sum(order.index(item) for order in orders))


def _tau(order, truth):
    place = {item: at for at, item in enumerate(order)}
    return np.mean([1 if place[better] < place[worse] else -1 for better, worse in combinations(truth, 2)])
