"""The first page: whether the project is finished, how good its file is, and the one next step."""

from datetime import UTC, datetime, timedelta
from typing import Any
from urllib.parse import urlencode

from crowdjury import kinds
from crowdjury.exporters.exports import applicable
from crowdjury.kinds.parts import training as parts
from crowdjury.model.statuses import NEEDS_EXPERT
from crowdjury.model.tasks import Id
from crowdjury.readmodel.completion import completion
from crowdjury.readmodel.result import AMONG, Result
from crowdjury.report.guideline import unclear
from crowdjury.report.progress import outlook
from crowdjury.report.ranking import ranked_questions, title
from crowdjury.report.rendering import render
from crowdjury.report.site import Offer, Page, Site
from crowdjury.report.suspects import has_suspects

RECENT = timedelta(days=14)  # for so long a change to the config is worth a look


def overview(result: Result, site: Site, from_files: bool = False) -> Page:
    """A report has no buttons. One that is made `from_files` names the command for the next step."""
    summary = result.summary
    found = completion(summary, site.state and site.state.project.record, site.project)
    step, files = found.next_step, _main_files(result) if found.finished else []
    if step.name != "download":
        button = site.button(step, _unsent(result) if step.name == "send" else ())
    else:
        button = site.state and Offer(f"Download {files[0]}", site.link("download", name=files[0]) or "")
    ranked = ranked_questions(result)
    body = render(
        "overview.html",
        site=site,
        summary=summary,
        completion=found,
        button=button,
        command=step.command if site.state or from_files else "",
        files=files,
        ranking=ranked and title(result, ranked[0]),
        forecast=outlook(result, site)["forecast"],
        unclear=unclear(result),
        changed=_recent_change(site) if step.name != "again" else None,
    )
    return Page("overview", "Overview", body)


def _recent_change(site: Site) -> dict[str, Any] | None:
    """A change to the classes or the instructions, and the form that asks the tasks from before it again."""
    record, address = site.state and site.state.project.record, site.act("again")
    if not (record and record.connected and record.changed and address):
        return None
    at, what = datetime.fromisoformat(record.changed[0]), record.changed[1]
    address += "?" + urlencode({"before": f"{at:%Y-%m-%d %H:%M:%S}"})
    return {"at": at, "what": what, "address": address} if datetime.now(UTC) - at < RECENT else None


def tabs(result: Result) -> dict[str, str]:
    """Each page that has something to show, and its title."""
    found = {"overview": "Overview"}
    if result.summary.questions:
        found |= {"tasks": "Tasks"} | ({} if result.summary.anonymous else {"annotators": "Annotators"})
        found |= {"review": "Review", "progress": "Progress", "guideline": "Guideline"}
    found |= {"suspects": "Suspects"} if has_suspects(result) else {}
    found |= {"models": "Models"} if result.summary.models else {}
    ranked = ranked_questions(result)
    return found | ({"ranking": title(result, ranked[0])} if ranked else {}) | {"details": "Details"}


def _main_files(result: Result) -> list[str]:
    """Each question's training file, or else the table of every verdict."""
    possible = applicable(result.judgement("tasks"))
    questions = (about.question for about in result.summary.questions)
    own = (parts.FILES if question.per_part else kinds.of(question).training for question in questions)
    return list(dict.fromkeys(next((name for name in names if name in possible), "tasks.csv") for names in own))


def _unsent(result: Result) -> list[Id]:
    drawn = [draw.task for draw in result.summary.review.draws]
    found = result.sql(f"SELECT task FROM statuses WHERE status = ? AND task NOT {AMONG}", NEEDS_EXPERT, drawn)
    return [task for (task,) in found]
