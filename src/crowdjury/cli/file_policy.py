"""The policy for votes in files: the config's, with the flags over it, and with defaults that fit the votes."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from crowdjury.errors import UserError
from crowdjury.judge.people import find_people
from crowdjury.model.ballots import NO_PERSON, Ballots
from crowdjury.model.policy import Policy, make_policy

FEW = 0.25  # of the tasks that have votes


def with_flags(policy: Policy, flags: Mapping[str, Any]) -> Policy:
    """A flag for one end of the range of votes takes the other end along, unless the config or a flag states that."""
    values = policy.model_dump(exclude_unset=True) | {key: value for key, value in flags.items() if value is not None}
    low, high = values.get("min_votes", policy.min_votes), values.get("max_votes", policy.max_votes)
    if low > high > 0:
        if {"min_votes", "max_votes"} <= values.keys():
            raise UserError(f"min_votes is {low}, over max_votes, which is {high}. Change --min-votes or --max-votes.")
        values = {"min_votes": high, "max_votes": low} | values
    return make_policy(values)


def fitted(ballots: Ballots, policy: Policy) -> tuple[Ballots, Policy]:
    """Ask for two votes where nobody stated `min_votes` and few tasks have more. One person alone is no consensus."""
    answers, models = ballots.answers, find_people(ballots, policy.model_annotators)
    votes = answers[(answers["reason"] == "") & ~answers["worker"].isin([*NO_PERSON, *models])]
    # A team of two settles what both agree on anyway.
    if "min_votes" in policy.model_fields_set or votes["worker"].nunique() < policy.min_votes:
        return ballots, policy
    counts = votes.groupby("task", sort=False)["annotation"].nunique()
    enough = counts >= policy.min_votes
    if enough.mean() >= FEW or (counts >= 2).mean() < FEW:
        return ballots, policy
    note = (
        f"Tasks with {policy.min_votes} votes or more: {enough.sum():,} of {len(counts):,}. So two votes can settle a "
        f"task here. To ask for {policy.min_votes}, pass --min-votes {policy.min_votes}."
    )
    return replace(ballots, notes=(*ballots.notes, note)), policy.model_copy(update={"min_votes": 2})
