"""Rankings: the groups of a question, and the items of a group."""

from crowdjury.model.judgement import Z_90
from crowdjury.readmodel import queries
from crowdjury.readmodel.result import Result, Row
from crowdjury.report import content, leaderboard
from crowdjury.report.paging import window
from crowdjury.report.rendering import render
from crowdjury.report.site import Page, Site

LEADERS = 5  # shown of each group, where there are several


def ranked_questions(result: Result) -> list[int]:
    return [number for number, about in enumerate(result.summary.questions) if about.question.ranked]


def title(result: Result, question: int) -> str:
    return "Leaderboard" if content.is_leaderboard(result, result.summary.questions[question].question) else "Ranking"


def ranking(result: Result, site: Site, question: int, group: int | None = None, page: int = 1) -> Page:
    """`group` is a row of `groups`. Without it, the top of each group is shown, or all of the only one."""
    total = result.summary.questions[question].groups
    if group is None and total != 1:
        shown = window(total, page, site.groups_per_page)
        found = queries.groups(result, question, shown.positions)
        groups = [_filled(result, site, question, row, range(LEADERS)) for row in found]
    else:
        [row] = queries.groups(result, question, range(1)) if group is None else result.rows("groups", [group])
        group, shown = row["row"], window(row["size"], page, site.page_size)
        groups = [_filled(result, site, question, row, shown.positions)]
    board = leaderboard.find(result, question)
    body = render(
        "ranking.html",
        site=site,
        summary=result.summary,
        title=title(result, question),
        number=question,
        choices=ranked_questions(result),
        total=total,
        chosen=group,
        groups=groups,
        window=shown,
        board=board,
        more=board and group is not None and leaderboard.sections(result, board, groups[0]),
        z_90=Z_90,
    )
    return Page("ranking", title(result, question), body)


def _filled(result: Result, site: Site, question: int, group: Row, positions: range) -> Row:
    rows = result.rows("ranking", (group["first"] + at for at in positions if at < group["size"]))
    items = content.ranked(result, site, result.summary.questions[question].question, rows)
    return group | {"entries": list(zip(rows, items, strict=True))}
