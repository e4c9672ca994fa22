"""Tasks for Label Studio to import, each with the consensus as its one annotation."""

from collections import Counter
from typing import Any

from crowdjury.files.selection import TIE, ExportOptions, Selection, not_asked, why_left_out
from crowdjury.judge.judgement import Judgement
from crowdjury.labelstudio.questions import Question
from crowdjury.labelstudio.tasks import Id


def obstacle(judgement: Judgement) -> str | None:
    if judgement.readings and all(reading.question.to_name for reading in judgement.readings):
        return None
    return "the labeling config is unknown" if judgement.readings else "there is no question"


def import_tasks(judgement: Judgement, options: ExportOptions) -> Selection:
    questions = {reading.question.name: reading.question for reading in judgement.readings}
    judged = judgement.tasks[judgement.tasks["label"].notna() & ~not_asked(judgement)]
    if not options.include_unsettled:
        judged = judged[~judged["in_doubt"]]
    results: dict[Id, list[dict[str, Any]]] = {}
    for task, name, label in zip(judged["task"], judged["question"], judged["label"], strict=True):
        # Pairwise cannot show a tie.
        if questions[name].kind != "pairwise" or label != "tie":
            results.setdefault(task, []).append(_result(questions[name], label))

    statuses = judgement.statuses
    reasons = why_left_out(statuses["confidence"], statuses["status"], options).tolist()
    records, left_out = [], Counter[str]()
    for task, confidence, reason in zip(statuses.index, statuses["confidence"].tolist(), reasons, strict=True):
        if reason or task not in results:
            left_out[reason or TIE] += 1
            continue
        records.append(
            {
                "data": judgement.data[task] or {"task": task},
                "meta": {"crowdjury": {"task": task, "confidence": confidence}},
                # An import that does not say otherwise flags its annotations as ground truth.
                "annotations": [{"result": results[task], "ground_truth": False}],
            }
        )
    return Selection(records, left_out)


def _result(question: Question, label: str) -> dict[str, Any]:
    """As the editor submits it, where a Pairwise points at itself."""
    if question.kind == "pairwise":
        return {"from_name": question.name, "to_name": question.name, "type": "pairwise", "value": {"selected": label}}
    return {"from_name": question.name, "to_name": question.to_name, "type": "choices", "value": {"choices": [label]}}
