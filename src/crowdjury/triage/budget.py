"""Share out a budget of votes, and forecast how many finishing takes."""

import numpy as np
import pandas as pd
from scipy.special import logit

from crowdjury.model.policy import Policy
from crowdjury.model.statuses import COLLECTING, NEEDS_VOTES
from crowdjury.triage.status import TYPICAL_ERROR

# Until a project has about this many votes of its own, a vote is taken to be worth what a typical one is.
PRIOR_VOTES = 30
SUREST = 0.999  # so that a few certain tasks do not make every vote look decisive


def covers(policy: Policy, tasks: int) -> bool:
    """Whether the budget can give every task its `min_votes`."""
    return policy.budget is None or policy.budget >= policy.min_votes * tasks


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


def expected_votes(statuses: pd.DataFrame, policy: Policy) -> int:
    """Roughly how many more votes finishing takes, whatever the budget.

    A task's log-odds climb by what a vote has been worth in this project, until the target or until it has no `room`.
    """
    votes = statuses["votes"].to_numpy(float)
    log_odds = logit(np.clip(statuses["confidence"].fillna(0.5).to_numpy(float), 0.5, SUREST))
    telling = (votes > 1) & (statuses["confidence"] < 1).to_numpy()  # a lone vote meets no dissent, and gold is no vote
    typical = (1 - 2 * TYPICAL_ERROR) * logit(1 - TYPICAL_ERROR)
    worth = (log_odds[telling].sum() + PRIOR_VOTES * typical) / (votes[telling].sum() + PRIOR_VOTES)
    # A task passes the target between two votes, which costs half a vote on average.
    steps = np.maximum((logit(policy.settles_at) - log_odds) / worth + 0.5, 1)
    steps = np.maximum(np.minimum(steps, statuses["room"].to_numpy(float)), policy.min_votes - votes)
    return round(steps[statuses["status"].isin([COLLECTING, NEEDS_VOTES]).to_numpy()].sum())
