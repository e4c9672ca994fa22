"""Each recording's segments, in seconds."""

from msgspec import json

from crowdjury.kinds.training import ExportOptions, Selection, record, select
from crowdjury.model.judgement import Judgement


def obstacle(judgement: Judgement) -> str | None:
    return None if _questions(judgement) else "no question marks segments of a recording"


def segments(judgement: Judgement, options: ExportOptions) -> Selection:
    tasks, left_out = select(judgement, _questions(judgement), options)
    records = []
    for row in tasks.to_dict("records"):
        found = zip(json.decode(row["verdict"]), row["region_confidence"], strict=True)
        listed = [
            each | {"label": str(each["label"]), "channel": each.get("channel", 0), "confidence": float(chance)}
            for each, chance in found
        ]
        records.append(record(judgement, row, segments=listed))
    return Selection(records, left_out, tasks.index)


def _questions(judgement: Judgement) -> list[str]:
    return [question.name for question in judgement.questions if question.kind == "segments"]
