"""The stage that gives each task its status, and the votes that it wants."""

from dataclasses import dataclass, replace

import pandas as pd

from crowdjury.judge.calibration import Calibrated
from crowdjury.judge.context import Context
from crowdjury.judge.fitting import Predicted
from crowdjury.judge.models.evidence import backing
from crowdjury.judge.models.weighing import checks_labels
from crowdjury.judge.people import find_people
from crowdjury.judge.review import without_answers
from crowdjury.judge.standing import Evidence
from crowdjury.judge.statuses import assign_statuses
from crowdjury.model.ballots import NO_PERSON, SKIPPED


@dataclass(frozen=True)
class Plan:
    """Each is the `Judgement`'s of that name."""

    tasks: pd.DataFrame
    statuses: pd.DataFrame
    spent: int


def plan(evidence: Evidence, predicted: Predicted, calibrated: Calibrated, context: Context) -> Plan:
    ballots, policy, answers, questions = evidence.ballots, evidence.policy, predicted.answers, predicted.questions
    unpaid = [*NO_PERSON, *find_people(ballots, policy.model_annotators)]
    # Labels that were imported to be checked are not what a budget is for.
    are_checked = any(map(checks_labels, predicted.parameters.values()))
    is_free = answers["worker"].isin(unpaid) | (answers["imported"] & are_checked)
    paid = answers.loc[(answers["reason"] != SKIPPED) & ~is_free, ["task", "annotation"]]
    spent_on = paid["task"][~paid["annotation"].duplicated()].value_counts(sort=False)
    spent, review = int(spent_on.sum()) + context.spent_elsewhere, calibrated.review
    parameters = {question: predicted.parameters[question.name] for question in questions}

    def decide(tasks: pd.DataFrame, known: Context) -> tuple[pd.DataFrame, pd.DataFrame]:
        backed = backing(tasks, answers, predicted.weighed_models, parameters, policy, known.earlier)
        tasks = tasks.assign(**backed)
        own, statuses = assign_statuses(tasks, answers, ballots, questions, policy, known, spent, review.target_met)
        return own.join(backed), statuses

    own, statuses = decide(calibrated.tasks, context)
    blind = own
    if review.draws:  # a training file's error is measured on the tasks that it would have held without the review
        blind, _ = decide(without_answers(calibrated.tasks, questions, review.draws), replace(context, earlier={}))
    tasks = calibrated.tasks.assign(**own, **blind.drop(columns=["stake", "unanimous"]).add_prefix("blind_"))
    return Plan(tasks, statuses.assign(spent=spent_on.reindex(statuses.index, fill_value=0)), spent)
