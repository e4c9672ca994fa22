"""Tell from practice answers whether somebody is as good as the team, or well behind it.

The answers are weighed between two accuracies, the team's and two thirds of it, as in Wald's sequential test. Somebody
in between may get either finding. We depart from the test in that a finding is not final: later answers can undo it.
"""

from math import log

WELL_BEHIND = 2 / 3  # of the team's accuracy: 60% beside 90%
BEST_TEAM = 0.95  # beside a spotless team, one slip would decide
# The lead may look after every answer, so an early finding takes stronger evidence.
EARLY_ODDS, LATE_ODDS, LATE = 19, 3, 20


def is_level(right: int, answered: int, team: float) -> bool | None:
    """True for as good as the team, False for well behind it, and None while the answers do not tell."""
    level = min(team, BEST_TEAM)
    behind = WELL_BEHIND * level
    evidence = right * log(1 / WELL_BEHIND) + (answered - right) * log((1 - level) / (1 - behind))
    return evidence > 0 if abs(evidence) >= log(LATE_ODDS if answered >= LATE else EARLY_ODDS) else None
