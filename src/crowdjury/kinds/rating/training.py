"""Each task's rating, with its interval."""

from crowdjury.kinds.training import ExportOptions, Selection, select
from crowdjury.model.judgement import Judgement

_COLUMNS = ["task", "question", "rating", "low", "high", "confidence", "votes", "status"]


def obstacle(judgement: Judgement) -> str | None:
    return None if _questions(judgement) else "no question is a rating"


def ratings(judgement: Judgement, options: ExportOptions) -> Selection:
    tasks, left_out = select(judgement, _questions(judgement), options)
    rows = tasks.reindex(columns=_COLUMNS).assign(expert_checked=tasks["gold"]).to_dict("records")
    return Selection([row | {"data": judgement.data[row["task"]]} for row in rows], left_out, tasks.index)


def _questions(judgement: Judgement) -> list[str]:
    return [question.name for question in judgement.questions if question.kind == "rating"]
