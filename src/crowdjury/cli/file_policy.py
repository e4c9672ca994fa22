"""The policy for votes in files: the config's, with the flags over it."""

from collections.abc import Mapping
from typing import Any

from crowdjury.errors import UserError
from crowdjury.model.policy import Policy, make_policy


def with_flags(policy: Policy, flags: Mapping[str, Any]) -> Policy:
    """A flag for one end of the range of votes takes the other end along, unless the config or a flag states that."""
    values = policy.model_dump(exclude_unset=True) | {key: value for key, value in flags.items() if value is not None}
    low, high = values.get("min_votes", policy.min_votes), values.get("max_votes", policy.max_votes)
    if low > high > 0:
        if {"min_votes", "max_votes"} <= values.keys():
            raise UserError(f"min_votes is {low}, over max_votes, which is {high}. Change --min-votes or --max-votes.")
        values = {"min_votes": high, "max_votes": low} | values
    return make_policy(values)
