"""The last stage: gather what the others found into a judgement."""

from collections.abc import Mapping
from dataclasses import replace

import pandas as pd

from crowdjury.judge.by_model import with_means
from crowdjury.judge.calibration import Calibrated
from crowdjury.judge.earlier.keeping import to_hand_on
from crowdjury.judge.findings import find, finding_warnings
from crowdjury.judge.fitting import Predicted, stack
from crowdjury.judge.lone_votes import without_assumed_accuracy
from crowdjury.judge.models.evidence import model_answers, model_warnings
from crowdjury.judge.models.origins import leak_checks
from crowdjury.judge.models.scores import score_models
from crowdjury.judge.models.words import leak_warnings
from crowdjury.judge.plan import Plan
from crowdjury.judge.practice.marking import mark
from crowdjury.judge.standing import Evidence
from crowdjury.judge.standing.notes import standing_notes
from crowdjury.judge.suspects import with_doubts
from crowdjury.judge.warnings import find_warnings
from crowdjury.kinds.engine import Fit
from crowdjury.model.ballots import DRAFT
from crowdjury.model.columns import with_types
from crowdjury.model.judgement import (
    PAIR_COLUMNS,
    PEOPLE_ALONE,
    RANKING_COLUMNS,
    RECORD_COLUMNS,
    WORKER_COLUMNS,
    Judgement,
)
from crowdjury.model.leaderboard import CONTROLLED_COLUMNS
from crowdjury.model.parameters import FittedState


def tabulate(
    evidence: Evidence, fits: Mapping[str, Fit], predicted: Predicted, calibrated: Calibrated, plan: Plan, whole: bool
) -> Judgement:
    """Unless the tasks are the `whole` project, they say nothing of its annotators, its models or its ranking."""
    ballots, policy, answers, questions = evidence.ballots, evidence.policy, predicted.answers, predicted.questions
    set_aside = answers.loc[answers["reason"] != "", "reason"].value_counts().to_dict()
    workers = [_keyed(fit.workers, "worker", name) for name, fit in fits.items() if not ballots.anonymous]
    ranking = stack([_keyed(fit.ranking, "item", name) for name, fit in fits.items()], RANKING_COLUMNS)
    pairs = stack([fit.pairs.assign(question=name) for name, fit in fits.items()], PAIR_COLUMNS)
    judgement = Judgement(
        policy=policy,
        questions=questions,
        unjudged=ballots.form.unjudged,
        tasks=plan.tasks,
        statuses=plan.statuses,
        workers=without_assumed_accuracy(stack(workers, WORKER_COLUMNS), plan.tasks, answers),
        ranking=ranking.filter([*RANKING_COLUMNS, *RECORD_COLUMNS, *PEOPLE_ALONE, *CONTROLLED_COLUMNS]),
        pairs=with_task_confidence(pairs, plan.tasks),
        answers=with_doubts(answers, calibrated.probabilities, predicted.checked),
        probabilities=calibrated.probabilities,
        set_aside=set_aside | ({DRAFT: ballots.drafts} if ballots.drafts else {}),
        spent=plan.spent,
        warnings=(),
        data=ballots.data,
        names=ballots.names,
        anonymous=ballots.anonymous,
        review=calibrated.review,
        model_answers=model_answers(predicted.scored_models, predicted.weighed_models),
    )
    if not whole:
        return judgement
    practice, marked = mark(evidence, questions, plan.tasks)
    judgement = replace(judgement, practice=practice, practice_answers=tuple(marked))
    findings = () if ballots.anonymous else tuple(find(fits, ballots.names))
    scores = tuple(score_models(predicted.scored_models, answers, questions, predicted.parameters))
    warnings = (
        *standing_notes(answers, evidence.facts, evidence.unasked),
        *find_warnings(ballots, policy, answers, questions, fits),
        *finding_warnings(findings),
        *model_warnings(evidence.all_models, ballots, policy),
        *leak_warnings(scores, len(questions), checking=_checked_questions(plan.tasks)),
    )
    checks, target_met = leak_checks(predicted.scored_models), calibrated.review.target_met
    fitted = FittedState(predicted.parameters, evidence.facts, checks, calibrated.calibrator, target_met)
    boards = tuple(with_means(fit.leaderboard, judgement) for fit in fits.values() if fit.leaderboard)
    later = {} if ballots.anonymous else {name: to_hand_on(evidence.votes[name], fit) for name, fit in fits.items()}
    judgement = replace(judgement, to_hand_on=later)
    return replace(judgement, warnings=warnings, models=scores, findings=findings, leaderboards=boards, fitted=fitted)


def with_task_confidence(pairs: pd.DataFrame, tasks: pd.DataFrame) -> pd.DataFrame:
    """A pair that shares its verdict with a task names that `task`, and has the same confidence."""
    if "task" not in pairs:
        return pairs
    keys = ["question", "task"]
    corrected = pairs[keys].astype(object).merge(tasks[[*keys, "confidence"]], "left", keys)["confidence"]
    return pairs.assign(confidence=corrected.fillna(pairs["confidence"]))


def _checked_questions(tasks: pd.DataFrame) -> set[str]:
    return set(tasks.loc[tasks["doubt"].notna(), "question"])


def _keyed(table: pd.DataFrame, key: str, question: str) -> pd.DataFrame:
    return with_types(table.reset_index(names=key), {key: object}).assign(question=question)
