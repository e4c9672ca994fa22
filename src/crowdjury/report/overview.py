"""A project at a glance: how far along it is, what needs a person, whom to trust, and the answer."""

from typing import Any, NamedTuple

from crowdjury.model.ballots import GOLD_WORKER
from crowdjury.readmodel import queries
from crowdjury.readmodel.queries import Query
from crowdjury.readmodel.result import Result
from crowdjury.readmodel.summary import Summary
from crowdjury.report import charts, content, review
from crowdjury.report.guideline import unclear
from crowdjury.report.progress import outlook
from crowdjury.report.ranking import ranked_questions, title
from crowdjury.report.rendering import render
from crowdjury.report.site import Page, Site

PODIUM = 5


class Baseline(NamedTuple):
    """A fixed overlap to compare with. Only finished tasks count: an open one has not saved anything yet."""

    overlap: int
    saved: int  # negative where we spent more
    share: float


def overview(result: Result, site: Site, files: review.Files | None = None) -> Page:
    summary = result.summary
    body = render(
        "overview.html",
        site=site,
        summary=summary,
        ranked_items=result.size("ranking"),
        experts=[expert for expert in summary.policy["experts"] if expert != GOLD_WORKER],
        steered=is_steered(summary, site.state),
        baselines=baselines(summary, site.state),
        questions=[_question(result, site, number) for number in range(len(summary.questions))],
        files=files,
        outlook=outlook(result, site),
        unclear=unclear(result),
        step=review.next_step(summary.review),
        error_chart=review.curve(summary),
        confidence_chart=any(summary.by_confidence) and charts.confidence(summary.by_confidence, summary.settles_at),
        votes_chart=any(summary.by_confidence) and charts.votes_per_task(summary.by_votes),
    )
    return Page("overview", "Overview", body)


def tabs(result: Result) -> dict[str, str]:
    """Each page that has something to show, and its title."""
    found = {"overview": "Overview"}
    if result.summary.questions:
        found |= {"tasks": "Tasks"} | ({} if result.summary.anonymous else {"annotators": "Annotators"})
        found |= {"progress": "Progress", "guideline": "Guideline"}
    found |= {"models": "Models"} if result.summary.models else {}
    ranked = ranked_questions(result)
    return found | ({"ranking": title(result, ranked[0])} if ranked else {})


def is_steered(summary: Summary, state: Any) -> bool:
    return bool(state and state.project.record.connected and summary.policy["reopen"])


def baselines(summary: Summary, state: Any) -> list[Baseline]:
    """`max_votes` and the former overlap, where we steer. A report cannot tell whether anything was steered."""
    if not summary.finished_spent or not is_steered(summary, state):
        return []
    team = summary.finished[-1][0]  # a team of three could never have given seven
    overlaps = [min(overlap, team) for overlap in (summary.policy["max_votes"], state.project.fixed_overlap)]
    costs = {
        overlap: sum(min(overlap, could_vote) * tasks for could_vote, tasks in summary.finished)
        for overlap in overlaps
        if overlap > 1
    }
    return [
        Baseline(overlap, cost - summary.finished_spent, 1 - summary.finished_spent / cost)
        for overlap, cost in costs.items()
    ]


def _question(result: Result, site: Site, number: int) -> dict[str, Any]:
    about = result.summary.questions[number]
    groups = queries.groups(result, number, range(1))
    leaders = [
        row for g in groups for row in result.rows("ranking", range(g["first"], g["first"] + g["size"])[:PODIUM])
    ]
    flagged = queries.people(result, Query("accuracy", trait="flagged", question=number), range(3))
    best = queries.people(result, Query("accuracy", "desc", question=number), range(4 * PODIUM))
    trusted = [person for person in best if person["accuracy"] is not None and not person["flags"]]
    # A newcomer's lucky start is not a reason to trust them.
    surest = sorted(trusted, key=lambda person: -(person["accuracy_low"] or 0))[: PODIUM - len(flagged)]
    return {
        "number": number,
        "about": about,
        "name": about.question.name,
        "group": groups[0] if groups else None,
        "leaders": list(zip(leaders, content.ranked(result, site, about.question, leaders), strict=True)),
        "flagged": flagged,
        "trusted": [person for person in trusted if person in surest],
    }
