"""Decide each task's status, how many more votes it wants, and what one more is worth."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import bdtrc, expit, logit

from crowdjury.model.policy import Policy
from crowdjury.model.statuses import CLOSED, COLLECTING, DOUBTFUL, NEEDS_EXPERT, NEEDS_VOTES, SETTLED, STATUSES

# A closed task reopens only when its chance of being wrong, or a vote's gain, is this many times the policy's limit.
REOPEN_FACTOR = 1.5
# Where the policy sets `confidence`, votes are hopeless when all that max_votes allows have under this chance to settle
# the task, and would add less than this to the chance that its verdict is right.
HOPELESS, NEGLIGIBLE = 0.1, 0.03
# The error rate of the next annotator, for engines that model no difficulty.
TYPICAL_ERROR = 0.25
# The confidence that a disputed verdict is planned with: under any that can settle.
DISPUTED = 0.49

Floats = NDArray[np.float64]
Counts = NDArray[np.int_]


def triage(evidence: pd.DataFrame, policy: Policy, team: int) -> pd.DataFrame:
    """For each row of `evidence`: status; wanted; room, the most votes that it can still get; priority, the gain of the
    next one; and exhausted, if it is closed only because nobody is left to ask.

    `team` is the number of people who vote in the project. The columns of `evidence`:

        confidence, difficulty, stake   as in `Judgement.tasks`; NaN without votes
        votes, gold
        unanimous                       every vote agrees with the verdict
        mistrusted                      that is no reason to settle it
        asked                           the votes that count against `max_votes`
        available                       the people who have neither voted nor skipped
        least                           the votes that it needs, if that is under `min_votes`
        before                          the last status, or ""
        disputed                        the verdict is the models', against every vote
        futile                          most answers were past the kind's limits
        target_met                      the measured error is low enough
        open_ended                      many answers are right, so more votes would bring no agreement
    """
    votes, available = evidence["votes"].to_numpy(int), evidence["available"].to_numpy(int)
    before, unanimous = evidence["before"].to_numpy(object), evidence["unanimous"].to_numpy(bool)
    confidence = np.clip(np.nan_to_num(evidence["confidence"].to_numpy(float), nan=0.5), 0.01, 1 - 1e-9)
    disputed = evidence["disputed"].to_numpy(bool)
    confidence[disputed] = DISPUTED
    usable = evidence["confidence"].notna().to_numpy() & ~disputed & ~evidence["futile"].to_numpy(bool)
    allowed = np.maximum(policy.max_votes - evidence["asked"].to_numpy(int), 0)
    room = np.clip(available, 0, allowed)

    target = np.where(before == SETTLED, 1 - REOPEN_FACTOR * (1 - policy.settles_at), policy.settles_at)
    # A team smaller than min_votes does what it can, but one person alone is no consensus.
    quorum = min(policy.min_votes, max(team, 2))
    least = np.minimum(evidence["least"].to_numpy(int), policy.min_votes)
    collecting = votes < least
    gain = gain_of_a_vote(np.where(usable | disputed, evidence["stake"].to_numpy(float), 1 - confidence), votes)

    def worth_asking(room: Counts) -> NDArray[np.bool_]:
        if policy.confidence is not None:
            return (votes < policy.min_votes) | ~_hopeless(evidence, policy, confidence, room)
        price = policy.price * np.where(np.isin(before, CLOSED), REOPEN_FACTOR, 1)
        cannot_turn = unanimous & (room < votes)
        return collecting | ~usable | ((gain >= price) & ~cannot_turn)

    all_agree = (votes >= quorum) & (available == 0) & unanimous & ~evidence["mistrusted"].to_numpy(bool)
    open_ended = np.asarray(evidence.get("open_ended", False), bool)
    given_up = np.where(usable, DOUBTFUL, NEEDS_EXPERT)
    # The first rule that holds gives the status.
    rules: dict[str, tuple[Any, Any]] = {
        "an expert has answered": (SETTLED, evidence["gold"].to_numpy(bool)),
        "the project's target is met": (SETTLED, evidence["target_met"].to_numpy(bool) & usable),
        "it is sure enough": (SETTLED, (votes >= np.minimum(quorum, least)) & (confidence >= target)),
        "people write freely": (SETTLED, (votes >= np.minimum(quorum, least)) & usable & open_ended),
        "everybody agrees": (SETTLED, all_agree),
        "it can get no more votes": (given_up, room == 0),
        "more votes are not worth their price": (given_up, ~worth_asking(room)),
        "it has too few votes": (COLLECTING, collecting),
    }
    statuses, holds = zip(*rules.values(), strict=True)
    status = np.select(holds, statuses, default=NEEDS_VOTES)
    is_open = ~np.isin(status, CLOSED)
    # Newcomers may fill a collecting task, so its slots are not cut down to the people we know of.
    wanted = np.where(collecting, np.minimum(least - votes, allowed), 1)
    return pd.DataFrame(
        {
            "status": status,
            "wanted": np.where(is_open, wanted, 0),
            "room": room,
            "priority": np.where(is_open, gain, 0.0),
            "exhausted": (status == given_up) & (available == 0) & (allowed > 0) & worth_asking(allowed),
        },
        index=evidence.index,
    )


def gain_of_a_vote(stake: Floats, votes: Counts) -> Floats:
    """How much one more vote should lower a task's loss, if loss falls as one over the number of votes.

    That is exact for a mean. On real labels it spent as well as looking ahead through the votes' possible outcomes, and
    better than looking ahead by each task's `difficulty`.
    """
    return stake / (votes + 1)


def neediest(per_question: pd.DataFrame) -> pd.DataFrame:
    """One row a task, from `triage` rows that repeat a task for each question."""
    need = per_question["status"].map({status: order for order, status in enumerate(STATUSES)})
    merged = per_question.drop(columns="status").groupby(level=0, sort=False).max()
    return merged.assign(status=np.array(STATUSES)[need.groupby(level=0, sort=False).min().to_numpy(int)])


def _hopeless(evidence: pd.DataFrame, policy: Policy, confidence: Floats, room: Counts) -> NDArray[np.bool_]:
    error = np.clip(np.nan_to_num(evidence["difficulty"].to_numpy(float), nan=TYPICAL_ERROR), 0.05, 0.4)
    settles = sum(_chances_to_pass(policy.settles_at, confidence, error, room))
    improves = _chances_to_pass(0.5, confidence, error, room)[0] - confidence
    patience = np.where(evidence["before"].isin([NEEDS_EXPERT, DOUBTFUL]), 2, 1)
    return (settles < patience * HOPELESS) & (improves < patience * NEGLIGIBLE)


def _chances_to_pass(target: float, confidence: Floats, error: Floats, room: Counts) -> tuple[Floats, Floats]:
    """The chances that `room` more votes carry the right answer past the target, and the wrong one."""
    step = logit(1 - error)
    right, wrong = np.zeros((2, len(confidence)))
    for lead in (logit(confidence), -logit(confidence)):
        too_few = np.clip(np.floor((room + (logit(target) - lead) / step) / 2), -1, room).astype(int)
        right += expit(lead) * bdtrc(too_few, room, 1 - error)
        wrong += expit(-lead) * bdtrc(too_few, room, error)
    return right, wrong
