"""A task's statuses, the neediest first."""

COLLECTING, NEEDS_VOTES, NEEDS_EXPERT, SETTLED = STATUSES = ("collecting", "needs_votes", "needs_expert", "settled")
