"""Why one task has its verdict."""

from array import array
from collections.abc import Iterable, Mapping
from typing import Any

from crowdjury import kinds
from crowdjury.model.others import read_others
from crowdjury.model.questions import Question
from crowdjury.model.standing import MEANINGS
from crowdjury.readmodel.result import Result, Row
from crowdjury.report import content
from crowdjury.report.paging import window
from crowdjury.report.rendering import kind_part, render
from crowdjury.report.site import Page, Site

LIKELIEST = 5  # classes shown with their probability


def why(result: Result, site: Site, row: int, page: int = 1) -> Page:
    """`row` is the task's in `statuses`, and `page` is of its answers."""
    summary = result.summary
    [task] = result.rows("statuses", [row])
    [total] = result.sql("SELECT count(*) FROM answers WHERE task = ?", task["task"]).fetchone()
    shown = window(total, page, site.page_size)
    clauses = "WHERE task = ? ORDER BY gold DESC, row LIMIT ? OFFSET ?"
    answers = result.select("answers", clauses, task["task"], len(shown.positions), shown.positions.start)
    for answer, person in zip(answers, _people(result, (a["person"] for a in answers)), strict=True):
        answer |= {name: person[name] for name in ("label", "late_from")}
    asked = {about.question.name: about.question for about in summary.questions}
    for answer in answers:
        question, text = asked.get(answer["question"]), answer["answer"]
        answer["words"] = kinds.of(question).view.text(question, text) if question and text[:1] in ("[", "{") else text
    data = result.data([task["task"]])[task["task"]]
    body = render(
        "why.html",
        site=site,
        summary=summary,
        task=task,
        window=shown,
        meanings=MEANINGS,
        context=content.context(
            site, (about.question for about in summary.questions), data, blind=task["task"] in summary.withheld
        ),
        questions=[_question(result, site, number, row, answers, data) for number in range(len(summary.questions))],
        others=[
            (answer, *other)
            for answer in {answer["annotation"]: answer for answer in answers}.values()
            for other in read_others(answer["others"])
        ],
        drawn=any(draw.task == task["task"] for draw in summary.review.draws),
        set_aside=[answer for answer in answers if answer["reason"]],
    )
    return Page("tasks", f"Task {task['task']}", body)


def _question(
    result: Result, site: Site, number: int, row: int, answers: list[Row], data: Mapping[str, Any]
) -> dict[str, Any]:
    question = result.summary.questions[number].question
    [verdict] = result.rows("tasks", [number * result.size("statuses") + row])
    votes = [answer for answer in answers if answer["question"] == question.name and not answer["reason"]]
    people = _people(result, (number * result.summary.people + vote["person"] for vote in votes))
    classes = zip(result.head.classes.get(question.name, ()), array("d", verdict["shares"] or b""), strict=False)
    ordered = sorted(zip(votes, people, strict=True), key=lambda both: (not both[0]["gold"], -(both[0]["weight"] or 0)))
    for vote in votes:
        vote["agrees"] = _agrees(question, vote["value"], verdict)
    withheld = verdict["task"] in result.summary.withheld
    given = {"site": site, "result": result, "data": data, "verdict": verdict, "withheld": withheld}
    given["votes"] = [] if withheld else ordered
    return given | {
        "question": question,
        "parts": {name: kind_part(question, name, **given) for name in ("task", "verdict")},
        "models": _models(result, question, verdict),
        "heaviest": max((abs(vote["weight"] or 0) for vote in votes), default=0),
        "classes": sorted(classes, key=lambda both: -both[1])[:LIKELIEST],
    }


def _people(result: Result, rows: Iterable[int]) -> list[Row]:
    return result.rows("people", rows, without="confusion")  # it has a cell for each two classes


def _models(result: Result, question: Question, verdict: Row) -> list[Row]:
    """Each model's answer, with its `weight` over the whole project."""
    weights = {score.model: score.weight for score in result.summary.models if score.question == question.name}
    rows = result.select(
        "model_answers", "WHERE task = ? AND question = ? ORDER BY model", verdict["task"], question.name
    )
    for row in rows:
        row["weight"], row["agrees"] = weights.get(row["model"]), _agrees(question, row["value"], verdict)
    return rows


def _agrees(question: Question, value: str, verdict: Row) -> bool:
    known = verdict["verdict"] is not None
    return known and bool(kinds.of(question).agree(question, [value], [verdict["verdict"]])[0])
