"""When a project will finish, and what that will cost, at the pace that its team has kept."""

from collections.abc import Mapping, Sequence
from datetime import date
from typing import NamedTuple

from crowdjury.readmodel.days import UNDATED
from crowdjury.readmodel.result import Row

RECENT = 14  # days, from which the pace is taken
FARTHEST = 3650  # days; a later finish gets no date


class Forecast(NamedTuple):
    votes: int
    short: int  # votes that the budget lacks
    daily: float  # votes that count, on an average recent day, days off included
    finish: date | None
    seconds: float | None  # for one vote
    cost_per_hour: float | None

    def hours(self, votes: int) -> float | None:
        return None if self.seconds is None else votes * self.seconds / 3600

    def money(self, votes: int) -> float | None:
        hours = self.hours(votes)
        return None if hours is None or self.cost_per_hour is None else hours * self.cost_per_hour


def forecast(days: Sequence[Row], today: int, votes: int, left: int | None, cost_per_hour: float | None) -> Forecast:
    """`days` are the rows of that table, and `left` is what the budget has."""
    done = {row["day"]: row["useful"] for row in days if UNDATED < row["day"] <= today and row["useful"]}
    usual = _by_weekday(done, today)
    timed = [row for row in days if row["timed"]]
    timed = [row for row in timed if today - RECENT <= row["day"] <= today] or timed
    return Forecast(
        votes=votes,
        short=0 if left is None or not votes else max(votes - left, 0),
        daily=sum(usual) / 7,
        finish=_finish(usual, today, votes + min(done.get(today, 0), usual[today % 7])) if votes else None,
        seconds=sum(row["seconds"] for row in timed) / sum(row["timed"] for row in timed) if timed else None,
        cost_per_hour=cost_per_hour,
    )


def _by_weekday(done: Mapping[int, int], today: int) -> list[float]:
    """The votes to expect on each day of the week. Today is not over, so it counts only if it is all that we have."""
    past = range(max(min(done, default=today), today - RECENT), today)
    if not any(day in done for day in past):
        return [done.get(today, 0)] * 7
    if len(past) < 7:
        return [sum(done.get(day, 0) for day in past) / len(past)] * 7
    alike = [[done.get(day, 0) for day in past if day % 7 == weekday] for weekday in range(7)]
    return [sum(votes) / len(votes) for votes in alike]


def _finish(usual: Sequence[float], today: int, votes: float) -> date | None:
    for day in range(today, today + FARTHEST) if any(usual) else ():
        if (votes := votes - usual[day % 7]) < 1e-6:
            return date.fromordinal(day)
    return None
