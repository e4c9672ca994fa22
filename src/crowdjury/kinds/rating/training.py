"""Each task's rating, with its interval."""

from crowdjury.kinds.training import ExportOptions, Selection, record, select
from crowdjury.model.judgement import Judgement


def obstacle(judgement: Judgement) -> str | None:
    return None if _questions(judgement) else "no question is a rating"


def ratings(judgement: Judgement, options: ExportOptions) -> Selection:
    tasks, left_out = select(judgement, _questions(judgement), options)
    records = [
        record(judgement, row, rating=row["rating"], low=row["low"], high=row["high"])
        for row in tasks.to_dict("records")
    ]
    return Selection(records, left_out, tasks.index)


def _questions(judgement: Judgement) -> list[str]:
    return [question.name for question in judgement.questions if question.kind == "rating"]
