"""What the guideline leaves unclear: the classes that are mixed up, the disputed tasks, and annotators' notes."""

from typing import Any

from crowdjury import kinds
from crowdjury.model.columns import objects
from crowdjury.model.questions import Question
from crowdjury.readmodel.result import AMONG, Result, Row
from crowdjury.report import content
from crowdjury.report.rendering import render
from crowdjury.report.site import Page, Site

# The overview names a pair of classes that has this many of the votes against a verdict, and this share of them.
TELLING_VOTES, TELLING_SHARE = 20, 0.5


def guideline(result: Result, site: Site, question: int = 0) -> Page:
    summary = result.summary
    [found] = result.rows("disputes", [question])
    questions = [about.question for about in summary.questions]
    tasks = result.rows("tasks", (question * result.size("statuses") + row for row, *_ in found["tasks"]))
    data = result.data(task["task"] for task in tasks)
    for task, (_, against, cast) in zip(tasks, found["tasks"], strict=True):
        shown = content.context(site, questions, data[task["task"]], small=True)[:1]
        task |= {"against": against, "cast": cast, "context": shown}
    body = render(
        "guideline.html",
        site=site,
        summary=summary,
        number=question,
        question=questions[question],
        found=found,
        since=result.since,
        tasks=tasks,
        notes=result.select("common_notes", "ORDER BY row"),
        all_notes=result.size("notes"),
    )
    return Page("guideline", "Guideline", body)


def examples(result: Result) -> list[Row]:
    """The rows of `statuses` that these pages link to."""
    found = result.select("disputes", "ORDER BY row")
    ids = [task for row in found for *_, tasks in row["pairs"] for task in tasks]
    ids += [task for note in result.select("common_notes", "ORDER BY row") for task in note["tasks"]]
    disputed = result.rows("statuses", (at for row in found for at, *_ in row["tasks"]))
    return disputed + result.select("statuses", f"WHERE task {AMONG} ORDER BY row", ids)


def unclear(result: Result) -> dict[str, Any]:
    """For the overview: the pairs that stand out from others, and the notes."""
    pairs = [
        (row["row"], *row["pairs"][0][:3], row["wrong"])
        for row in result.select("disputes", "ORDER BY row")
        if len(row["pairs"]) > 1
        and (result.since or row["row"] not in [each.question for each in result.summary.grown])  # shown as grown
        and row["pairs"][0][2] >= max(TELLING_VOTES, TELLING_SHARE * row["wrong"])
        and not _are_sides(result.summary.questions[row["row"]].question, *row["pairs"][0][:2])
    ]
    return {"pairs": pairs, "notes": result.size("notes"), "commonest": result.select("common_notes", "WHERE row = 0")}


def _are_sides(question: Question, one: str, other: str) -> bool:
    """No guideline can explain left and right."""
    return bool(kinds.of(question).codec.mirror(objects([one]), True)[0] == other)
