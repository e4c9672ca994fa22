from datetime import date

import pytest

from crowdjury.errors import UserError
from crowdjury.model.policy import make_policy
from crowdjury.readmodel.result import build
from crowdjury.report.forecast import forecast
from crowdjury.report.progress import outlook, person_charts
from crowdjury.report.site import Site
from kit.builders import AGREED, annotation, judged, task, tasks

MONDAY = date(2026, 3, 2).toordinal()
REPORT = Site(lambda *_, **__: "#", lambda _: None, lambda _: None)


def on(day, worker, answer, seconds=10, **more):
    return annotation(worker, answer, updated_at=f"2026-03-{day:02}T12:00:00Z", lead_time=seconds, **more)


def project(**policy):
    """Ten undated tasks show that five annotators are good. Then come three dated ones."""
    made = [
        task(n, [annotation(w, letter, updated_at="") for w, letter in enumerate(row, 1)])
        for n, row in enumerate(AGREED)
    ]
    made += [
        task(20, [on(2, 1, "Y"), on(2, 2, "Y"), on(3, 3, "Y", 9000)]),
        task(21, [on(2, 1, "N"), on(3, 2, "Y"), on(3, 3, "Y"), on(4, 4, "Y"), on(4, 5, "Y", 40)]),
        task(22, [on(4, 1, "Y"), on(4, 2, [], was_cancelled=True)]),
    ]
    return build(judged(made, policy=policy))[0]


def test_each_day_has_its_votes_settled_tasks_agreement_and_time():
    days = project().select("days", "WHERE day > 0")
    found = {name: [row[name] for row in days] for name in days[0]}
    assert found["day"] == [MONDAY, MONDAY + 1, MONDAY + 2]
    assert found["votes"] == [3, 3, 3]
    assert found["settled"] == [0, 1, 1]
    assert (found["pairs"], found["agreed"]) == ([1, 1, 0], [1, 0, 0])
    assert found["seconds"] == [30, 120, 60]  # the tab left open counts as ten medians


def test_a_vote_that_stands_alone_says_nothing_of_its_annotators_accuracy():
    accuracy, votes, _ = person_charts(project(), 0)
    assert [(mark.place, mark.value) for mark in accuracy.marks] == [(0, 0.5)]
    assert [(mark.place, mark.value) for mark in votes.marks] == [(0, 2), (2, 1)]


def test_a_chosen_day_splits_the_dated_votes_and_the_undated_are_counted_apart():
    found = outlook(project(), REPORT, date(2026, 3, 3))
    assert (found["before"]["votes"], found["after"]["votes"], found["undated"]) == (3, 6, 50)
    assert (found["before"].per("agreed", "pairs"), found["after"].per("agreed", "pairs")) == (1, 0)


def test_a_day_is_in_utc_and_a_time_that_cannot_be_read_is_no_day():
    stamps = ["2026-03-02T23:30:00-02:00", "yesterday", "2026-03-03"]
    made = [task(1, [annotation(n, "Y", updated_at=stamp) for n, stamp in enumerate(stamps)])]
    assert build(judged(made))[0].sql("SELECT day, votes FROM days").fetchall() == [(0, 1), (MONDAY + 1, 2)]


def test_years_of_votes_are_drawn_in_few_bars_that_lose_none():
    made = [task(n, [annotation(1, "Y", updated_at=str(date.fromordinal(MONDAY + 9 * n)))]) for n in range(200)]
    [votes] = person_charts(build(judged(made))[0], 0)
    assert votes.places <= 42
    assert sum(mark.value for mark in votes.marks) == 200


def days(*votes):
    return [{"day": MONDAY + at, "useful": n, "timed": n, "seconds": 36 * n} for at, n in enumerate(votes)]


@pytest.mark.parametrize(
    ("votes", "today", "needed", "finish"),
    [
        ([100] * 5 + [0, 0] + [100] * 4, 11, 100, 11),  # Friday has not begun
        ([100] * 5 + [0, 0] + [100] * 5, 11, 100, 14),  # Friday is done, and nobody works at the weekend
        ([100] * 5, 7, 1000, 18),
        ([100, 50], 2, 300, 5),
        ([40], 0, 80, 2),
        ([100] * 5, 40, 100, None),  # the team has stopped
        ([100], 0, 0, None),
        ([], 0, 100, None),
    ],
)
def test_the_finish_follows_the_teams_recent_days(votes, today, needed, finish):
    found = forecast(days(*votes), MONDAY + today, needed, None, None).finish
    assert found == (finish and date.fromordinal(MONDAY + finish))


def test_hours_money_and_a_short_budget_are_worked_out_from_the_votes_to_come():
    found = forecast(days(100), MONDAY + 1, 500, 200, 20)
    assert (found.hours(500), found.money(500), found.short, found.money(found.short)) == (5, 100, 300, 60)
    assert forecast(days(100), MONDAY, 500, 500, None).short == 0
    assert forecast(days(100), MONDAY, 500, -20, None).short == 520


def test_votes_without_times_get_no_date_and_no_cost():
    made = [task(1, [annotation(1, "Y", updated_at="")]), *tasks("")]
    found = outlook(build(judged(made, policy={"cost_per_hour": 20}))[0], REPORT)
    assert found["forecast"].votes
    assert (found["last"], found["forecast"].finish, found["forecast"].money(1)) == (None, None, None)


@pytest.mark.parametrize("cost", [-1, "$18", float("nan"), float("inf")])
def test_a_cost_that_is_no_plain_number_is_refused(cost):
    with pytest.raises(UserError, match="cost_per_hour must be"):
        make_policy({"cost_per_hour": cost})
