"""Tasks for Label Studio to import, each with the consensus as its one annotation."""

from collections import Counter
from typing import Any

from crowdjury.kinds.training import (
    ADDED_LATER,
    BY_MODELS,
    OUTDATED,
    TIE,
    ExportOptions,
    Selection,
    barred,
    never_asked,
    not_asked,
    provenance,
    weights,
    why_left_out,
)
from crowdjury.labelstudio.predictions import linked, result_items
from crowdjury.model.judgement import Judgement
from crowdjury.model.tasks import Id


def obstacle(judgement: Judgement) -> str | None:
    if judgement.questions and all(question.to_name for question in judgement.questions):
        return None
    return "the labeling config is unknown" if judgement.questions else "there is no question"


def import_tasks(judgement: Judgement, options: ExportOptions) -> Selection:
    questions = {question.name: question for question in judgement.questions}
    judged = judgement.tasks[judgement.tasks["label"].notna() & ~not_asked(judgement)]
    if not options.include_unsettled:
        judged = judged[~judged["in_doubt"]]
    by_models = set(judged.loc[judged["model_labelled"], "task"])
    refused = set(judged.loc[barred(judgement)[judged.index], "task"])
    results: dict[Id, list[dict[str, Any]]] = {}
    shown = []
    for row, task, name, label in judged[["task", "question", "label"]].itertuples():
        if (items := result_items(questions[name], label)) is not None:
            results.setdefault(task, []).extend(items)
            shown.append(row)
    judged = judged.loc[shown]
    unchecked = set(judged.loc[~judged["gold"], "task"])

    statuses = judgement.statuses
    reasons = why_left_out(statuses["confidence"], statuses["status"], options).tolist()
    reasons = [why or BY_MODELS * (task in refused) for task, why in zip(statuses.index, reasons, strict=True)]
    # In an annotation, what is missing reads as "none".
    lacking = judgement.tasks["unasked"].notna() & ~not_asked(judgement) & ~never_asked(judgement)
    partial = set(judgement.tasks.loc[lacking, "task"])
    outdated = set(judgement.tasks.loc[judgement.tasks["outdated"], "task"])
    reasons = [
        OUTDATED if task in outdated else why or ADDED_LATER * (task in partial)
        for task, why in zip(statuses.index, reasons, strict=True)
    ]
    least = weights(judgement)[judged.index].groupby(judged["task"], sort=False).min().to_dict()
    records, left_out = [], Counter[str]()
    for (task, confidence, status), reason in zip(
        statuses[["confidence", "status"]].itertuples(), reasons, strict=True
    ):
        if reason or task not in results:
            left_out[reason or TIE] += 1
            continue
        ours = {"task": task, "confidence": confidence, "weight": least[task], "status": status}
        records.append(
            {
                "data": judgement.data[task] or {"task": task},
                "meta": {
                    "crowdjury": ours
                    | {"expert_checked": task not in unchecked}
                    | provenance(judgement, task in by_models)
                },
                # An import that does not say otherwise flags its annotations as ground truth.
                "annotations": [{"result": linked(judgement.questions, results[task]), "ground_truth": False}],
            }
        )
    kept = statuses.index[[not reason for reason in reasons]]
    return Selection(records, left_out, judged.index[judged["task"].isin(kept)])
