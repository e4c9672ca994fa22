"""Decide each task's status, how many more votes it wants, and what one more is worth."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import bdtrc, expit, logit

from crowdjury.model.policy import Policy
from crowdjury.model.statuses import CLOSED, COLLECTING, DOUBTFUL, NEEDS_EXPERT, NEEDS_VOTES, SETTLED, STATUSES

# A settled task reopens only when its chance of being wrong is this many times what the policy allows.
REOPEN_FACTOR = 1.5
# More votes are not worth their price when all that max_votes allows have under this chance to settle the task,
# and would add less than this to the chance that its verdict is right. An expert may never get to it.
HOPELESS, NEGLIGIBLE = 0.1, 0.03
# The error rate of the next annotator, for engines that model no difficulty.
TYPICAL_ERROR = 0.25
# The confidence that a disputed verdict is planned with: under any that can settle.
DISPUTED = 0.49

Floats = NDArray[np.float64]


def triage(evidence: pd.DataFrame, policy: Policy, team: int) -> pd.DataFrame:
    """Status, wanted, room (the most votes that it can still get) and priority, for each row of `evidence`.

    The columns of `evidence`: confidence and difficulty (NaN without votes); votes; unanimous; gold;
    asked, the votes that count against `max_votes`; available, the people who have neither voted nor skipped;
    least, the votes that it needs if that is under `min_votes`; before, the last status, or "";
    disputed, if the verdict is the models' against every vote; target_met, if the measured error is low enough;
    futile, if most answers were past the kind's limits.
    `team` is the number of people who vote in the project.
    """
    votes, available = evidence["votes"].to_numpy(int), evidence["available"].to_numpy(int)
    before = evidence["before"].to_numpy(object)
    confidence = np.clip(np.nan_to_num(evidence["confidence"].to_numpy(float), nan=0.5), 0.01, 1 - 1e-9)
    disputed = evidence["disputed"].to_numpy(bool)
    confidence[disputed] = DISPUTED
    error = np.clip(np.nan_to_num(evidence["difficulty"].to_numpy(float), nan=TYPICAL_ERROR), 0.05, 0.4)
    room = np.maximum(np.minimum(policy.max_votes - evidence["asked"].to_numpy(int), available), 0)

    target = np.where(before == SETTLED, 1 - REOPEN_FACTOR * (1 - policy.settles_at), policy.settles_at)
    # A team smaller than min_votes does what it can, but one person alone is no consensus.
    quorum = min(policy.min_votes, max(team, 2))
    least = np.minimum(evidence["least"].to_numpy(int), policy.min_votes)
    collecting, has_verdict = votes < least, evidence["confidence"].notna().to_numpy()
    settles = sum(_chances_to_pass(policy.settles_at, confidence, error, room))
    improves = _chances_to_pass(0.5, confidence, error, room)[0] - confidence
    patience = np.where((before == NEEDS_EXPERT) | (before == DOUBTFUL), 2, 1)
    hopeless = (votes >= policy.min_votes) & (settles < patience * HOPELESS) & (improves < patience * NEGLIGIBLE)
    given_up = np.where(has_verdict & ~disputed & ~evidence["futile"].to_numpy(bool), DOUBTFUL, NEEDS_EXPERT)
    # The first rule that holds gives the status.
    rules: dict[str, tuple[Any, Any]] = {
        "an expert has answered": (SETTLED, evidence["gold"].to_numpy(bool)),
        "the project's target is met": (SETTLED, evidence["target_met"].to_numpy(bool) & has_verdict & ~disputed),
        "it is sure enough": (SETTLED, (votes >= np.minimum(quorum, least)) & (confidence >= target)),
        "everybody agrees": (SETTLED, (votes >= quorum) & (available == 0) & evidence["unanimous"].to_numpy(bool)),
        "it can get no more votes": (given_up, room == 0),
        "more votes would not help": (given_up, hopeless),
        "it has too few votes": (COLLECTING, collecting),
    }
    statuses, holds = zip(*rules.values(), strict=True)
    status = np.select(holds, statuses, default=NEEDS_VOTES)
    is_open = ~np.isin(status, CLOSED)
    # Newcomers may fill a collecting task, so its slots are not cut down to the people we know of.
    wanted = np.where(collecting, np.minimum(least - votes, policy.max_votes - evidence["asked"]), 1)
    return pd.DataFrame(
        {
            "status": status,
            "wanted": np.where(is_open, wanted, 0),
            "room": room,
            "priority": np.where(is_open, _gain(confidence, error), 0.0),
        },
        index=evidence.index,
    )


def neediest(per_question: pd.DataFrame) -> pd.DataFrame:
    """One row a task, from `triage` rows that repeat a task for each question."""
    need = per_question["status"].map({status: order for order, status in enumerate(STATUSES)})
    merged = per_question[["wanted", "room", "priority"]].groupby(level=0, sort=False).max()
    return merged.assign(status=np.array(STATUSES)[need.groupby(level=0, sort=False).min().to_numpy(int)])


def _gain(confidence: Floats, error: Floats) -> Floats:
    """The expected fall in Brier score from one more vote.

    The fall in plain error would be zero whenever one vote cannot flip the verdict, and so would rank nothing.
    """
    agrees = confidence * (1 - error) + (1 - confidence) * error
    return (confidence * (1 - confidence) * (1 - 2 * error)) ** 2 / (agrees * (1 - agrees))


def _chances_to_pass(target: float, confidence: Floats, error: Floats, room: NDArray[np.int_]) -> tuple[Floats, Floats]:
    """The chances that `room` more votes carry the right answer past the target, and the wrong one."""
    step = logit(1 - error)
    right, wrong = np.zeros((2, len(confidence)))
    for lead in (logit(confidence), -logit(confidence)):
        too_few = np.clip(np.floor((room + (logit(target) - lead) / step) / 2), -1, room).astype(int)
        right += expit(lead) * bdtrc(too_few, room, 1 - error)
        wrong += expit(-lead) * bdtrc(too_few, room, error)
    return right, wrong
