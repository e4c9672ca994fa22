"""A task's statuses, the neediest first."""

COLLECTING, NEEDS_VOTES = OPEN = ("collecting", "needs_votes")
# These get no more votes. The first has no usable verdict, the second has one that is under the policy's confidence.
NEEDS_EXPERT, DOUBTFUL, SETTLED = CLOSED = ("needs_expert", "doubtful", "settled")
STATUSES = (*OPEN, *CLOSED)
