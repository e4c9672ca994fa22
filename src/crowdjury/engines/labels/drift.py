"""Find workers whose accuracy changed at some time, so that their earlier and later votes can be weighed apart.

Each vote is checked against what the rest of its task says. A likelihood-ratio test then compares one accuracy for all
of a worker's votes with one before and one after each moment. A vote on a task that the others leave open, such as a
tie-break, counts for nothing either way.
"""

import numpy as np
import pandas as pd
from scipy.special import expit, logit

from crowdjury.engines.labels.accuracy import mean_accuracy
from crowdjury.engines.labels.votes import NO_GOLD, LabelVotes

FEWEST_VOTES = 20
"""On each side of a change."""
EVIDENCE = 5.0
"""The gain in log-likelihood needed in a team of five. It rises with the number of workers."""
BEYOND_OTHERS = 3.0
"""The change must also exceed the others' at that moment by this many standard errors, or the tasks have changed."""
ACCURACIES = np.linspace(0.02, 0.98, 17)[:, None]


def later_votes(votes: LabelVotes, chosen: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """For each vote, whether it came after a change in its worker's accuracy. A vote with no time never does.

    `chosen` is the probability of each vote's class, to whose log-odds the vote has added its weight.
    """
    is_later = np.zeros(len(votes.task), dtype=bool)
    if votes.time is None:
        return is_later
    gold = votes.gold[votes.task]
    by_others = expit(logit(chosen) - weights)
    right = np.where(gold == NO_GOLD, by_others, gold == votes.label)
    wrong = (1 - right) / (votes.n_classes - 1)
    moment = pd.factorize(votes.time, sort=True)[0]
    rows = np.flatnonzero((moment >= 0) & votes.checked[votes.task])
    rows = rows[np.lexsort((moment[rows], votes.worker[rows]))]
    histories = np.split(rows, np.flatnonzero(np.diff(votes.worker[rows])) + 1)
    histories = [own for own in histories if len(own) >= 2 * FEWEST_VOTES]
    for own in histories:
        so_far = np.log(ACCURACIES * right[own] + (1 - ACCURACIES) * wrong[own]).cumsum(axis=1)
        gain = so_far.max(axis=0) + (so_far[:, -1:] - so_far).max(axis=0) - so_far[:, -1].max()
        gain[: FEWEST_VOTES - 1] = gain[-FEWEST_VOTES:] = 0
        gain[:-1] *= np.diff(moment[own]) > 0
        if gain.max() > EVIDENCE + np.log(max(len(histories) / 5, 1)):
            is_own, is_after = votes.worker == votes.worker[own[0]], moment > moment[own[gain.argmax()]]
            if _exceeds_others(right[rows], is_own[rows], is_after[rows]):
                is_later |= is_own & is_after
    return is_later


def _exceeds_others(right: np.ndarray, is_own: np.ndarray, is_after: np.ndarray) -> bool:
    """A difference in differences. If the others voted on one side of the moment only, they show no change."""
    cell = 2 * is_own + is_after
    count = np.bincount(cell, minlength=4)
    if count[:2].min() == 0:
        return True
    others, own = np.diff((np.bincount(cell, right) / count).reshape(2, 2)).ravel()
    return bool((own - others) * np.sign(own) > BEYOND_OTHERS * np.sqrt(right.var() * (1 / count).sum()))


def describe_changes(votes: LabelVotes, is_later: np.ndarray, right: np.ndarray) -> pd.DataFrame:
    """A row for each worker, by position, who has later votes."""
    assert votes.time is not None
    checked = votes.checked[votes.task]
    before, after = (mean_accuracy(votes, right * part, part) for part in (checked & ~is_later, checked & is_later))
    since = pd.Series(votes.time[is_later]).groupby(votes.worker[is_later]).agg(["min", "size"])
    worker = since.index.to_numpy(dtype=int)
    columns = {"worker": worker, "since": since["min"].array, "votes": since["size"].array}
    return pd.DataFrame(columns | {"accuracy_before": before[worker], "accuracy_since": after[worker]})
