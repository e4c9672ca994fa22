"""Each task's options, with the probability of each that somebody ticked."""

import msgspec

from crowdjury.kinds.training import ExportOptions, Selection, TrainingFile, record, select
from crowdjury.model.judgement import Judgement


def training_file(kind: str, nested: bool, missing: str) -> TrainingFile:
    """`missing` says why a project without this kind has no such file."""

    def questions(judgement: Judgement) -> list[str]:
        return [question.name for question in judgement.questions if question.kind == kind]

    def records(judgement: Judgement, options: ExportOptions) -> Selection:
        tasks, left_out = select(judgement, questions(judgement), options)
        rows = []
        for row in tasks.to_dict("records"):
            probabilities = [
                {"label": path if nested else path[0], "probability": chance}
                for path, _, chance in msgspec.json.decode(row["options"])
            ]
            rows.append(record(judgement, row, labels=msgspec.json.decode(row["verdict"]), probabilities=probabilities))
        return Selection(rows, left_out, tasks.index)

    return TrainingFile(lambda judgement: None if questions(judgement) else missing, records)
