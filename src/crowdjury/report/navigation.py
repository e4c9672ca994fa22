"""The tabs of a project."""

from crowdjury.readmodel.digest import Result
from crowdjury.report.ranking import ranked_questions, title


def tabs(result: Result) -> dict[str, str]:
    """Each view that has something to show, and its title."""
    found = {"overview": "Overview"}
    if result.summary.questions:
        found["tasks"] = "Tasks"
        if not result.summary.anonymous:
            found["annotators"] = "Annotators"
    if ranked := ranked_questions(result):
        found["ranking"] = title(result, ranked[0])
    return found
