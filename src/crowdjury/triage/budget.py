"""Share out a budget of votes."""

import numpy as np
import pandas as pd

from crowdjury.model.policy import Policy


def covers(policy: Policy, tasks: int) -> bool:
    """Whether the budget can give every task its `min_votes`, or three where that is not set."""
    return policy.budget is None or policy.budget >= policy.people_wanted * tasks


def affordable(policy: Policy, tasks: int) -> Policy:
    """The policy with the `min_votes` that the budget allows, or else hardly a task could settle. Two at the least."""
    if covers(policy, tasks):
        return policy
    return policy.model_copy(update={"min_votes": min(max((policy.budget or 0) // tasks, 2), policy.min_votes)})


def within_budget(needs: pd.DataFrame, left: int, reserved: int | np.ndarray) -> pd.Series:
    """The votes `wanted`, cut down to those that are `left`.

    Every task's first `reserved` votes come first, a round at a time. The rest go by `priority`, and each further
    vote on a task is worth less.
    """
    wanted = needs["wanted"].to_numpy(int)
    task = np.repeat(np.arange(len(needs)), wanted)
    place = np.arange(len(task)) - np.repeat(np.cumsum(wanted) - wanted, wanted)
    worth = needs["priority"].to_numpy(float)[task] / (1 + place)
    turn = needs["votes"].to_numpy(float)[task] + place
    turn[turn >= np.broadcast_to(reserved, len(needs))[task]] = np.inf
    granted = task[np.lexsort((-worth, turn))[: max(left, 0)]]
    return pd.Series(np.bincount(granted, minlength=len(needs)), index=needs.index)
