"""A project in time: what was done by day, what changed since a day, and what finishing takes."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from datetime import UTC, date, datetime
from typing import Any, NamedTuple

from crowdjury.readmodel import queries
from crowdjury.readmodel.days import UNDATED
from crowdjury.readmodel.result import AMONG, Result, Row
from crowdjury.report import formats
from crowdjury.report.forecast import RECENT, forecast
from crowdjury.report.rendering import render
from crowdjury.report.site import Page, Site

PERIODS = (1, 7, 30)  # days back
MOST_BARS = 42
MOST_PEOPLE = 20
FEWEST = 10  # cases behind a share; with fewer it is drawn hollow


class Totals(Counter[str]):
    """The sums of some rows of `days` or `person_days`."""

    def per(self, part: str, whole: str) -> float | None:
        return self[part] / self[whole] if self[whole] else None


class Mark(NamedTuple):
    place: int
    value: float
    tooltip: str
    thin: bool


class Chart(NamedTuple):
    title: str
    marks: list[Mark]
    places: int
    ticks: list[tuple[float, str]]  # from the bottom of the scale to its top
    ends: tuple[date, date]
    unit: str  # the time that one place stands for
    bars: bool  # else points


def totals(rows: Iterable[Row]) -> Totals:
    found = Totals()
    for row in rows:
        found.update(row)
    return found


def today_of(result: Result, site: Site) -> int:
    """A report looks ahead from its last answer, whenever it is opened."""
    if site.state:
        return datetime.now(UTC).toordinal()
    return result.sql("SELECT ifnull(max(day), 0) FROM days").fetchone()[0]


def starts(result: Result, site: Site) -> dict[int, date]:
    """The first day of each of PERIODS."""
    return {back: date.fromordinal(max(today_of(result, site) - back, 1)) for back in PERIODS}


def outlook(result: Result, site: Site, since: date | None = None) -> dict[str, Any]:
    """What the overview shows too."""
    summary, days, today = result.summary, result.select("days", "ORDER BY row"), today_of(result, site)
    budget, dated = summary.policy["budget"], [row for row in days if row["day"] > UNDATED and row["votes"]]
    left = None if budget is None else budget - summary.spent
    since = since or starts(result, site)[7]
    before, after = _split(days, since)
    return {
        "forecast": forecast(days, today, summary.to_come, left, summary.policy.get("cost_per_hour")),
        "recent": RECENT,
        "since": since,
        "before": before,
        "after": after,
        "last": date.fromordinal(dated[-1]["day"]) if dated else None,
        "undated": sum(row["votes"] for row in days if row["day"] == UNDATED),
    }


def progress(result: Result, site: Site, since: date | None = None) -> Page:
    found, days = outlook(result, site, since), result.select("days", "WHERE day > ? ORDER BY row", UNDATED)
    people = queries.busiest(result, MOST_PEOPLE)
    own = result.select("person_days", f"WHERE person {AMONG} ORDER BY row", [person["row"] for person in people])
    for person in people:
        rows = [row for row in own if row["person"] == person["row"]]
        person["before"], person["after"] = _split(rows, found["since"])
        person["last"] = date.fromordinal(rows[-1]["day"]) if rows and rows[-1]["day"] > UNDATED else None
    charts = [
        _chart(days, "Votes", "votes"),
        _chart(days, "Tasks settled", "settled"),
        _chart(days, "Agreement", "agreed", "pairs", formats.percent),
        _chart(days, "Mean time a task", "seconds", "timed", formats.duration),
    ]
    body = render(
        "progress.html",
        site=site,
        summary=result.summary,
        outlook=found,
        starts=starts(result, site),
        people=sorted((person for person in people if person["last"]), key=lambda person: -person["after"]["votes"]),
        most_people=MOST_PEOPLE,
        charts=[*filter(None, charts)],
    )
    return Page("progress", "Progress", body)


def person_charts(result: Result, person: int) -> list[Chart]:
    days = result.select("person_days", "WHERE person = ? AND day > ? ORDER BY day", person, UNDATED)
    charts = [
        _chart(days, "Votes that match the verdict", "matched", "tested", formats.percent),
        _chart(days, "Votes", "votes"),
        _chart(days, "Mean time a task", "seconds", "timed", formats.duration),
    ]
    return [*filter(None, charts)]


def _split(days: Sequence[Row], since: date) -> tuple[Totals, Totals]:
    start = since.toordinal()
    before = totals(row for row in days if UNDATED < row["day"] < start)
    return before, totals(row for row in days if row["day"] >= start)


def _chart(
    days: Sequence[Row], title: str, part: str, whole: str = "", write: Callable[[float], str] = formats.count
) -> Chart | None:
    """Bars of the column `part`, or points of `part / whole`. A long time goes by weeks."""
    if not any(row[whole or part] for row in days):
        return None
    first, last = days[0]["day"], days[-1]["day"]
    width = 1 if last - first < MOST_BARS else 7 * ((last - first) // (7 * (MOST_BARS - 1)) + 1)
    first -= (first - 1) % 7 if width > 1 else 0  # to a Monday
    parts, wholes = Counter[int](), Counter[int]()
    for row in days:
        parts[(row["day"] - first) // width] += row[part]
        wholes[(row["day"] - first) // width] += row[whole or part]
    marks = []
    for place, cases in (+wholes).items():
        value = parts[place] / cases if whole else cases
        when = f"{'From ' if width > 1 else ''}{formats.day(date.fromordinal(first + place * width))}"
        tooltip = f"{when}: {write(value)}" + (f", of {cases:,}" if whole else "")
        marks.append(Mark(place, value, tooltip, bool(whole) and cases < FEWEST))
    top = 1 if write is formats.percent else _round_up(max(mark.value for mark in marks))
    return Chart(
        title,
        marks,
        (last - first) // width + 1,
        [(value, write(value) if value else "0") for value in (0, top / 2, top)],
        (date.fromordinal(first), date.fromordinal(last)),
        {1: "day", 7: "week"}.get(width, f"{width // 7} weeks"),
        bars=not whole,
    )


def _round_up(value: float) -> int:
    """To a round number whose half is whole."""
    scale = 10 ** (len(str(int(value))) - 1)
    return next(top for step in (1, 2, 3, 4, 6, 8, 10) if (top := step * scale) >= value and top % 2 == 0)
