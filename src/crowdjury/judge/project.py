"""Judge a whole project: answers -> votes -> each question's kind -> triage."""

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from crowdjury import kinds
from crowdjury.errors import UserError
from crowdjury.judge import audit as auditing
from crowdjury.judge import models as modelling
from crowdjury.judge.findings import find, finding_warnings
from crowdjury.judge.model_origins import with_checks_of, with_origins
from crowdjury.judge.model_scores import score_models
from crowdjury.judge.model_words import leak_warnings
from crowdjury.judge.pairs import shared_confidence, with_task_confidence
from crowdjury.judge.people import find_people
from crowdjury.judge.probabilities import with_confidence
from crowdjury.judge.rest import Rest, corrected
from crowdjury.judge.review import summarise_review, take_review, without_answers
from crowdjury.judge.standing import Sorted, sort_answers
from crowdjury.judge.standing.notes import standing_notes
from crowdjury.judge.standing.outdated import awaiting_votes
from crowdjury.judge.statuses import Context, assign_statuses
from crowdjury.judge.warnings import find_warnings
from crowdjury.kinds.protocol import Fit
from crowdjury.model.ballots import DRAFT, NO_PERSON, REVIEW_WORKER, SKIPPED, Ballots
from crowdjury.model.judgement import (
    PAIR_COLUMNS,
    PEOPLE_ALONE,
    RANKING_COLUMNS,
    RECORD_COLUMNS,
    TASK_TYPES,
    WORKER_COLUMNS,
    Judgement,
)
from crowdjury.model.policy import Policy
from crowdjury.model.questions import Question
from crowdjury.model.review import Review


def judge(
    ballots: Ballots, policy: Policy, context: Context | None = None, claims: Iterable[auditing.Claim] = ()
) -> Judgement:
    """Only a live project or a replay has a `context`. `claims` are the audited verdicts."""
    for question in ballots.form.questions:
        ballots = kinds.of(question).match_data(question, ballots)
    context = context or Context()
    rest = context.rest or Rest()
    ballots = replace(ballots, form=kinds.judged_form(ballots.form, policy), parameters=rest.parameters)
    asked, standing = ballots.form.questions, sort_answers(ballots, policy, rest.facts if context.rest else None)
    answers = standing.answers.assign(weight=np.nan)
    said = modelling.sort_models(ballots, policy, answers)
    models = with_origins(modelling.usable(said), answers, ballots)
    ballots = replace(ballots, models=modelling.as_evidence(models, answers))
    fits = [_fit(question, policy, answers, ballots) for question in asked]
    questions = tuple(fit.question for fit in fits)
    models, evidence = with_checks_of(fits, models), with_checks_of(fits, ballots.models)

    audit = auditing.measure(claims, answers[answers["gold"]], ballots.data, questions)
    if context.rest:
        audit = replace(audit, caution=rest.caution)

    def refit(hidden: Sequence[Hashable]) -> pd.DataFrame:
        kept = answers[~((answers["worker"] == REVIEW_WORKER) & answers["task"].isin(hidden))].copy()
        return _tasks(ballots, [_fit(question, policy, kept, ballots) for question in asked], kept, audit.caution)

    tasks = _with_unasked(_tasks(ballots, fits, answers, audit.caution), standing)
    tasks, draws = take_review(tasks, answers, ballots, questions, refit)
    if rest.corrections:
        tasks["confidence"] = corrected(tasks, rest.corrections)
    tasks["confidence"] = shared_confidence(tasks)
    if context.rest:
        review = Review(target_met=rest.target_met)
    else:
        review = summarise_review(tasks, answers, questions, draws, policy)
    unpaid = [*NO_PERSON, *find_people(ballots, policy.model_annotators)]
    paid = answers.loc[(answers["reason"] != SKIPPED) & ~answers["worker"].isin(unpaid), ["task", "annotation"]]
    spent_on = paid["task"][~paid["annotation"].duplicated()].value_counts(sort=False)
    spent = int(spent_on.sum()) + rest.spent

    def triage(table: pd.DataFrame, known: Context) -> tuple[pd.DataFrame, pd.DataFrame]:
        backed = modelling.backing(table, answers, evidence, fits, policy, known.earlier)
        table = table.assign(**backed)
        own, statuses = assign_statuses(table, answers, ballots, questions, policy, known, spent, review.target_met)
        return own.join(backed), statuses

    own, statuses = triage(tasks, context)
    blind = triage(without_answers(tasks, questions, draws), replace(context, earlier={}))[0] if draws else own
    tasks = tasks.assign(**own, **blind.add_prefix("blind_"))
    set_aside = answers.loc[answers["reason"] != "", "reason"].value_counts().to_dict()
    judgement = Judgement(
        policy=policy,
        questions=questions,
        unjudged=ballots.form.unjudged,
        tasks=tasks,
        statuses=statuses.assign(spent=spent_on.reindex(statuses.index, fill_value=0)),
        workers=_stack([_keyed(fit, fit.workers, "worker") for fit in fits if not ballots.anonymous], WORKER_COLUMNS),
        ranking=_stack([_keyed(fit, fit.ranking, "item") for fit in fits], RANKING_COLUMNS).filter(
            [*RANKING_COLUMNS, *RECORD_COLUMNS, *PEOPLE_ALONE]
        ),
        pairs=with_task_confidence(
            _stack([fit.pairs.assign(question=fit.question.name) for fit in fits], PAIR_COLUMNS), tasks
        ),
        answers=answers,
        probabilities={
            fit.question.name: _corrected(fit.probabilities, tasks[tasks["question"] == fit.question.name])
            for fit in fits
            if fit.probabilities is not None
        },
        set_aside=set_aside | ({DRAFT: ballots.drafts} if ballots.drafts else {}),
        spent=spent,
        audit=audit,
        warnings=(),
        data=ballots.data,
        names=ballots.names,
        anonymous=ballots.anonymous,
        review=review,
        parameters={fit.question.name: fit.parameters for fit in fits},
        facts=standing.facts,
    )
    if context.rest:  # a few tasks say nothing of the whole project
        return judgement
    findings = () if ballots.anonymous else tuple(find(fits, ballots.names))
    scores = tuple(score_models(models, answers, fits))
    warnings = (
        *standing_notes(standing),
        *find_warnings(ballots, policy, answers, fits),
        *finding_warnings(findings),
        *modelling.model_warnings(said, ballots, policy),
        *leak_warnings(scores, len(questions)),
    )
    return replace(judgement, warnings=warnings, models=scores, findings=findings)


def _fit(question: Question, policy: Policy, answers: pd.DataFrame, ballots: Ballots) -> Fit:
    """Also notes in `answers` each vote's weight, and those that the kind could not use."""
    own = answers[(answers["question"] == question.name) & (answers["reason"] == "")]
    models = ballots.models[ballots.models["question"] == question.name]
    ballots = replace(ballots, models=models[~models["task"].isin(awaiting_votes(answers, question))])
    try:
        fit = kinds.of(question).fit(question, policy.question(question.name), own, ballots)
    except ValueError as error:
        raise UserError(f"Question {question.name!r}: {error}") from error
    weights, keys = fit.weights.astype({"task": object, "worker": object}), own[["task", "worker"]].astype(object)
    answers.loc[own.index, "weight"] = keys.merge(weights, how="left", on=["task", "worker"])["weight"].to_numpy(float)
    for reason, rows in fit.set_aside.items():
        answers.loc[rows, ["reason", "gold"]] = [reason, False]
    return modelling.without_model_verdicts(fit, own.loc[own["gold"], "task"], policy) if len(ballots.models) else fit


def _with_unasked(tasks: pd.DataFrame, standing: Sorted) -> pd.DataFrame:
    for name, unasked in standing.unasked.items():
        if unasked:
            own = tasks["question"] == name
            tasks.loc[own, "unasked"] = tasks.loc[own, "task"].map(unasked)
    return tasks


def _tasks(ballots: Ballots, fits: Sequence[Fit], answers: pd.DataFrame, caution: float) -> pd.DataFrame:
    return _stack([_task_table(ballots, fit, answers, caution) for fit in fits], TASK_TYPES).astype(TASK_TYPES)


def _task_table(ballots: Ballots, fit: Fit, answers: pd.DataFrame, caution: float) -> pd.DataFrame:
    gold = answers[answers["gold"]]
    table = fit.tasks.reindex(pd.Index(list(ballots.data), dtype=object, name="task"))
    is_gold = table.index.isin(gold.loc[gold["question"] == fit.question.name, "task"])
    return table.assign(
        question=fit.question.name,
        votes=table["votes"].fillna(0),
        gold=is_gold,
        untempered=table["confidence"],
        confidence=np.where(is_gold, 1.0, auditing.temper(table["confidence"], caution)),
        unit=table.get("unit", np.arange(len(table))),
        mirrored=table.get("mirrored", False),
        least=0,
        model_labelled=False,
        outdated=table.index.isin(awaiting_votes(answers, fit.question)),
    ).reset_index()


def _corrected(probabilities: pd.DataFrame, tasks: pd.DataFrame) -> pd.DataFrame:
    moved = tasks[~tasks["gold"] & (tasks["confidence"] - tasks["untempered"]).abs().gt(0)]
    return with_confidence(probabilities, moved.set_index("task")["confidence"]) if len(moved) else probabilities


def _keyed(fit: Fit, table: pd.DataFrame, key: str) -> pd.DataFrame:
    return table.rename_axis(key).reset_index().astype({key: object}).assign(question=fit.question.name)


def _stack(tables: Sequence[pd.DataFrame], columns: Iterable[str]) -> pd.DataFrame:
    """One table with `columns` first, and then the kinds' own."""
    filled = [table for table in tables if len(table)]
    stacked = pd.concat(filled, ignore_index=True) if filled else pd.DataFrame()
    return stacked.reindex(columns=list(dict.fromkeys([*columns, *stacked.columns])))
