"""The editor submits a preselected choice, or a Number's default, whether or not anybody looked at it.

Each task's right answer is the default or is not, and each person has a chance of changing the default in either case:
Dawid and Skene's model (1979) with two classes. Where somebody often leaves a wrong default, their leaving it says
next to nothing.
"""

import numpy as np
import pandas as pd
from scipy.special import expit, logit

from crowdjury.model.standing import DefaultHabits

# Before their votes are in, a person is taken to change a wrong default and to leave a right one: chance, and weight.
WHEN_WRONG, WHEN_RIGHT = (0.85, 4), (0.05, 10)
CARELESS = 2 / 3  # is whoever changes under this share of the wrong defaults
IN_DOUBT = 0.1  # is a default with this chance of being wrong. Under it, even a careless person is right to leave it
ROUNDS = 60


def find_habits(votes: pd.DataFrame) -> DefaultHabits:
    """`votes` has task, worker, and whether they `changed` the default."""
    task, (worker, workers) = pd.factorize(votes["task"])[0], pd.factorize(votes["worker"])
    changed = votes["changed"].to_numpy(bool)
    wrong = (np.bincount(task, changed) > 0).astype(float)
    # The votes cannot tell somebody who never changes it from a colleague who changes it too often. We take no chance.
    never = np.bincount(worker, changed) == 0
    unproven = WHEN_WRONG[0] * WHEN_WRONG[1] / (np.bincount(worker, wrong[task]) ** 2 + WHEN_WRONG[1])

    def rate(weight: np.ndarray, prior: float, strength: float) -> np.ndarray:
        return (np.bincount(worker, weight * changed) + prior * strength) / (np.bincount(worker, weight) + strength)

    for _ in range(ROUNDS):
        share = (wrong.sum() + 1) / (len(wrong) + 2)
        when_wrong = np.where(never, unproven, rate(wrong[task], *WHEN_WRONG))
        when_right = np.minimum(rate(1 - wrong[task], *WHEN_RIGHT), when_wrong)
        wrong = _chance_wrong(task, changed, share, when_wrong[worker], when_right[worker])
    changes = zip(workers.tolist(), when_wrong.tolist(), when_right.tolist(), strict=True)
    return DefaultHabits(float(share), list(changes))


def left_unread(votes: pd.DataFrame, habits: DefaultHabits | None) -> pd.Index:
    """The votes for the default that say too little to count."""
    if habits is None or votes.empty:
        return votes.index[:0]
    known = {worker: rates for worker, *rates in habits.changes}
    when_wrong, when_right = np.array([known.get(each, (WHEN_WRONG[0], WHEN_RIGHT[0])) for each in votes["worker"]]).T
    task, changed = pd.factorize(votes["task"])[0], votes["changed"].to_numpy(bool)
    wrong = _chance_wrong(task, changed, habits.wrong_share, when_wrong, when_right)
    return votes.index[~changed & (when_wrong < CARELESS) & (wrong[task] >= IN_DOUBT)]


def _chance_wrong(
    task: np.ndarray, changed: np.ndarray, share: float, when_wrong: np.ndarray, when_right: np.ndarray
) -> np.ndarray:
    """By task. The two rates are each vote's worker's."""
    evidence = np.log(np.where(changed, when_wrong / when_right, (1 - when_wrong) / (1 - when_right)))
    return expit(logit(share) + np.bincount(task, evidence))
