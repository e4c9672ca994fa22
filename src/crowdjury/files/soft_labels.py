"""Each task's label with the probability of every class."""

from crowdjury.files.selection import ExportOptions, Selection, select
from crowdjury.judge.judgement import Judgement


def obstacle(judgement: Judgement) -> str | None:
    return None if judgement.probabilities else "no question has classes"


def soft_labels(judgement: Judgement, options: ExportOptions) -> Selection:
    tasks, left_out = select(judgement, list(judgement.probabilities), options)
    records = []
    for question, table in judgement.probabilities.items():
        rows, classes = tasks[tasks["question"] == question], list(map(str, table.columns))
        columns = [rows[name].tolist() for name in ("task", "label", "confidence", "votes", "status")]
        chances = table.reindex(rows["task"]).to_numpy(float).tolist()
        records += [
            {
                "task": task,
                "question": question,
                "label": label,
                "confidence": confidence,
                "probabilities": dict(zip(classes, chance, strict=True)),
                "votes": votes,
                "status": status,
                "data": judgement.data[task],
            }
            for task, label, confidence, votes, status, chance in zip(*columns, chances, strict=True)
        ]
    return Selection(records, left_out)
