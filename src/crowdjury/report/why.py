"""Why one task has its verdict."""

from collections.abc import Mapping
from typing import Any

from crowdjury.model.questions import Question
from crowdjury.readmodel.digest import Result, Row
from crowdjury.report import content
from crowdjury.report.paging import window
from crowdjury.report.rendering import render
from crowdjury.report.site import Page, Site

LIKELIEST = 5  # classes shown with their probability


def why(result: Result, site: Site, row: int, page: int = 1) -> Page:
    """`row` is the task's in `statuses`, and `page` is of its answers."""
    summary = result.summary
    [task] = result.rows("statuses", [row])
    shown = window(task["answers_to"] - task["answers_from"], page, site.page_size)
    answers = result.rows("answers", (task["answers_from"] + at for at in shown.positions))
    for answer, person in zip(answers, result.rows("people", (a["person"] for a in answers)), strict=True):
        answer["label"] = person["label"]
    data = result.data([task["task"]])[task["task"]]
    body = render(
        "why.html",
        site=site,
        summary=summary,
        task=task,
        window=shown,
        context=content.context(site, (question.reading for question in summary.questions), data),
        questions=[_question(result, site, number, row, answers, data) for number in range(len(summary.questions))],
        set_aside=[answer for answer in answers if answer["reason"]],
    )
    return Page("tasks", f"Task {task['task']}", body)


def _question(
    result: Result, site: Site, number: int, row: int, answers: list[Row], data: Mapping[str, Any]
) -> dict[str, Any]:
    reading = result.summary.questions[number].reading
    [verdict] = result.rows("tasks", [number * result.extents["statuses"].size + row])
    votes = [answer for answer in answers if answer["question"] == reading.question.name and not answer["reason"]]
    people = result.rows("people", (number * result.summary.people + vote["person"] for vote in votes))
    shares = result.rows(f"probabilities/{number}", [verdict["shares_row"]])[0] if verdict["shares_row"] >= 0 else {}
    classes = [(name.removeprefix("p:"), share) for name, share in shares.items() if name.startswith("p:")]
    return {
        "reading": reading,
        "verdict": verdict,
        "sides": content.sides(site, reading, verdict, data),
        "votes": sorted(
            zip(votes, people, strict=True), key=lambda both: (not both[0]["gold"], -(both[0]["weight"] or 0))
        ),
        "heaviest": max((abs(vote["weight"] or 0) for vote in votes), default=0),
        "weights": _weights(votes) if reading.comparison else {},
        "classes": sorted(classes, key=lambda both: -both[1])[:LIKELIEST],
        "pair": _pair(result, site, reading, verdict) if verdict["pair"] >= 0 else None,
    }


def _weights(votes: list[Row]) -> dict[str, float]:
    """What each side's votes come to together."""
    weighed = [vote for vote in votes if vote["weight"] is not None]
    sides = [side for side in ("left", "tie", "right") if any(vote["value"] == side for vote in weighed)]
    return {side: sum(vote["weight"] for vote in weighed if vote["value"] == side) for side in sides}


def _pair(result: Result, site: Site, reading: Question, verdict: Row) -> Row:
    [pair] = result.rows("pairs", [verdict["pair"]])
    links = result.rows("pairs", pair["chain"] or ())
    ends = [pair["winner_row"], *(link["loser_row"] for link in links or [pair])] if verdict["overturned"] else []
    stops = result.rows("ranking", ends)
    return pair | {
        "others": [task for task in pair["tasks"] if task != verdict["task"]],
        "links": links,
        "stops": list(zip(stops, content.ranked(result, site, reading, stops), strict=True)),
    }
