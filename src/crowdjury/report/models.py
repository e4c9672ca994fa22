"""The page of models: each against people, and what they do to a ranking."""

from crowdjury.judge.models.words import can_replace, leak
from crowdjury.readmodel.result import Result, Row
from crowdjury.report import content
from crowdjury.report.rendering import render
from crowdjury.report.site import Page, Site

MOST_ITEMS = 15  # of a ranking


def models(result: Result, site: Site) -> Page:
    summary = result.summary
    questions = [
        {"question": about.question, "scores": scores, "leaders": _leaders(result, site, number)}
        for number, about in enumerate(summary.questions)
        if (scores := [score for score in summary.models if score.question == about.question.name])
    ]
    spared, alone = result.sql(
        "SELECT count(*) FILTER (WHERE votes > 0), count(*) FILTER (WHERE votes = 0) FROM tasks "
        "WHERE status = 'settled' AND NOT gold AND confidence IS NOT NULL AND max(least, votes) < ?",
        summary.policy["min_votes"],
    ).fetchone()
    body = render(
        "models.html", summary=summary, questions=questions, spared=spared, alone=alone, answer=can_replace, leak=leak
    )
    return Page("models", "Models", body)


def _leaders(result: Result, site: Site, number: int) -> list[tuple[Row, content.Item]]:
    """The top of the question's largest ranking, if models have moved it."""
    question = result.summary.questions[number].question
    for group in result.select("groups", "WHERE question = ? ORDER BY size DESC LIMIT 1", question.name):
        rows = result.rows("ranking", range(group["first"], group["first"] + min(group["size"], MOST_ITEMS)))
        if any(row.get("rank_without_models") for row in rows):
            return list(zip(rows, content.ranked(result, site, question, rows), strict=True))
    return []
