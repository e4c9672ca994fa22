"""What lies behind the overview: the spending, the agreement, the verdicts as a whole, and the policy."""

from typing import Any, NamedTuple

from crowdjury.model.ballots import GOLD_WORKER
from crowdjury.readmodel import queries
from crowdjury.readmodel.result import Result
from crowdjury.readmodel.summary import Summary
from crowdjury.report import charts, content
from crowdjury.report.rendering import render
from crowdjury.report.site import Page, Site

PODIUM = 5


class Baseline(NamedTuple):
    """A rule to compare with. Only finished tasks count: an open one has not saved anything yet."""

    rule: str
    saved: int  # negative where we spent more
    share: float


def details(result: Result, site: Site) -> Page:
    summary = result.summary
    has_confidences = any(summary.by_confidence) and summary.review.error.claimed is not None
    body = render(
        "details.html",
        site=site,
        summary=summary,
        ranked_items=result.size("ranking"),
        experts=[expert for expert in summary.policy["experts"] if expert != GOLD_WORKER],
        steered=is_steered(summary, site.state),
        baselines=baselines(summary, site.state),
        questions=[_question(result, site, number) for number in range(len(summary.questions))],
        confidence_chart=has_confidences and charts.confidence(summary.by_confidence, summary.settles_at),
        votes_chart=any(summary.by_confidence) and charts.votes_per_task(summary.by_votes),
    )
    return Page("details", "Details", body)


def is_steered(summary: Summary, state: Any) -> bool:
    return bool(state and state.project.record.connected and summary.policy["reopen"])


def baselines(summary: Summary, state: Any) -> list[Baseline]:
    """The tie-break rule and the former overlap, where we steer. A report cannot tell if anything was."""
    if not summary.finished_spent or not is_steered(summary, state):
        return []
    costs = {"two votes and a third on a tie": summary.finished_by_rule}
    if (overlap := min(state.project.fixed_overlap, summary.finished[-1][0])) > 1:  # three people never give five
        cost = sum(min(overlap, could_vote) * tasks for could_vote, tasks in summary.finished)
        costs[f"the former overlap of {overlap}"] = cost
    spent = summary.finished_spent
    return [Baseline(rule, cost - spent, 1 - spent / cost) for rule, cost in costs.items() if cost]


def _question(result: Result, site: Site, number: int) -> dict[str, Any]:
    about = result.summary.questions[number]
    groups = queries.groups(result, number, range(1))
    leaders = [
        row for g in groups for row in result.rows("ranking", range(g["first"], g["first"] + g["size"])[:PODIUM])
    ]
    return {
        "number": number,
        "about": about,
        "name": about.question.name,
        "group": groups[0] if groups else None,
        "leaders": list(zip(leaders, content.ranked(result, site, about.question, leaders), strict=True)),
    }
