"""Sort people's answers into votes, gold, and what is set aside."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
import pandas as pd
from msgspec.structs import replace

from crowdjury import kinds
from crowdjury.judge.people import cut_offs, find_people, seconds
from crowdjury.judge.standing import asked, defaults, imports, outdated
from crowdjury.model import ballots as reasons
from crowdjury.model import standing
from crowdjury.model.ballots import NO_PERSON, Ballots
from crowdjury.model.columns import with_types
from crowdjury.model.policy import Policy
from crowdjury.model.questions import Question
from crowdjury.model.standing import QuestionFacts
from crowdjury.model.tasks import Id

_STANDING_OF_REASON = {
    reasons.BY_MODEL: standing.MODEL,
    reasons.NOT_ASKED: standing.NOT_ASKED,
    reasons.REMOVED: standing.OUTDATED,
    reasons.BESIDE_REMOVED: standing.OUTDATED,
    reasons.ASKED_AGAIN: standing.OUTDATED,
    reasons.SAME_PREFILL: standing.ASSISTED,
}


class Sorted(NamedTuple):
    """The answers in order of time, with every reason filled in, and three more columns.

    `value` is what the engine sees, such as the class after `label_map`. `gold` marks the one expert's answer that
    stands for its task and question. A row whose reason is "" is gold or a vote. `standing` names what it is.
    """

    answers: pd.DataFrame
    facts: dict[str, QuestionFacts]  # by question
    unasked: dict[str, dict[Id, str]]  # by question and task: what its voters were not asked, in words


def sort_answers(ballots: Ballots, policy: Policy, known: Mapping[str, QuestionFacts] | None = None) -> Sorted:
    """If these are only some of a project's tasks, `known` are the facts from all of them."""
    questions = ballots.form.questions
    answers = ballots.answers.sort_values("annotation", kind="stable", ignore_index=True)
    answers = with_types(answers, {"answer": object, "reason": object})
    answers["value"] = as_given = answers["answer"].copy()
    for question in questions:
        own = answers[(answers["question"] == question.name) & answers["reason"].isin(["", reasons.ACCEPTED])]
        read = kinds.of(question).codec.interpret(question, policy.question(question.name), own)
        for column in ("answer", "value", "reason"):
            answers.loc[own.index, column] = read[column].to_numpy(object)
    if unjudged := dict(ballots.form.unjudged):
        left_alone = answers["question"].isin(unjudged) & ~answers["reason"].isin(
            [reasons.SKIPPED, reasons.ASKED_AGAIN]
        )
        answers.loc[left_alone, ["question", "reason"]] = ["", reasons.UNJUDGED]
    _by_author(answers, ballots, policy)
    _experts_past_limits(answers, questions, policy)

    facts, unasked = {}, {}
    for question in questions:
        name = question.name
        found = known.get(name, QuestionFacts()) if known else QuestionFacts()
        if known is None:
            found = outdated.find_removed(answers, question, ballots.history, policy.question(name))
            if not policy.question(name).silence_is_none:
                found = asked.find_first_asked(answers, question, ballots.history, found)
        outdated.set_aside(answers, question, found)
        unasked[name] = asked.set_aside(answers, question, found)
        facts[name] = found
    _keep_each_persons_last(answers, ballots.repeats_count)
    _count_prefills_once(answers)
    asked.set_aside_blank_forms(answers, questions)
    for question in (each for each in questions if each.default):
        votes = answers[(answers["question"] == question.name) & (answers["reason"] == "") & ~answers["expert"]]
        votes = votes[["task", "worker"]].assign(changed=as_given[votes.index] != question.default)
        if known is None:
            facts[question.name] = replace(facts[question.name], habits=defaults.find_habits(votes))
        answers.loc[defaults.left_unread(votes, facts[question.name].habits), "reason"] = reasons.DEFAULT
    answers["standing"] = _standings(answers)
    return Sorted(answers, facts, unasked)


def _by_author(answers: pd.DataFrame, ballots: Ballots, policy: Policy) -> None:
    """Apply the policy's lists of people, and fill in `imported` and `expert`."""
    answers["imported"] = imports.with_edited_ones(answers)
    # An expert who presses Update on somebody's vote has answered for themselves.
    experts = find_people(ballots, policy.experts)
    corrected = answers["editor"].isin(experts) & ~answers["reason"].isin([reasons.SKIPPED, reasons.REJECTED])
    answers["worker"] = answers["worker"].mask(corrected, answers["editor"])
    answers["seconds"] = answers["seconds"].mask(corrected)

    submitted = answers["reason"] != reasons.SKIPPED
    for worker, start in cut_offs(ballots, policy).items():
        own = answers[(answers["worker"] == worker) & submitted]
        answers.loc[own.index[seconds(own["stamp"]) >= start], "reason"] = reasons.LATE
    excluded = answers["worker"].isin(find_people(ballots, policy.exclude_annotators))
    answers.loc[excluded & submitted, "reason"] = reasons.EXCLUDED
    by_model = answers["worker"].isin(find_people(ballots, policy.model_annotators))
    answers.loc[by_model & (answers["reason"] == ""), "reason"] = reasons.BY_MODEL

    # What somebody else has edited is no longer the expert's word.
    own_word = answers["editor"].isna() & ~imports.of_unknown_author(answers)
    listed = answers["worker"].isin(experts) & (corrected | own_word)
    answers["expert"] |= listed | answers["worker"].isin(NO_PERSON)
    if policy.use_ground_truth:
        answers["expert"] |= imports.marked_on_purpose(answers)
    answers.loc[answers["expert"] & (answers["reason"] == reasons.ACCEPTED), "reason"] = ""


def _experts_past_limits(answers: pd.DataFrame, questions: tuple[Question, ...], policy: Policy) -> None:
    """Where a task's answers are together too large to judge, the expert's counts if it is within the limits alone."""
    refused = answers[answers["expert"] & answers["reason"].isin(kinds.limits(questions)) & (answers["answer"] != "")]
    for question in questions:
        if len(own := refused[refused["question"] == question.name].drop_duplicates("task", keep="last")):
            alone = kinds.of(question).codec.interpret(question, policy.question(question.name), own.assign(reason=""))
            answers.loc[own.index, "reason"] = alone["reason"].to_numpy(object)


def _keep_each_persons_last(answers: pd.DataFrame, repeats_count: bool) -> None:
    """Set repeats aside, and fill in `gold`."""
    # An expert's answer outranks the same person's plain vote, even a later one.
    usable = answers.loc[answers["reason"] == "", ["task", "question", "worker", "expert"]]
    usable = usable.sort_values("expert", kind="stable")
    repeated = usable.duplicated(["task", "question", "worker"], keep="last")
    if repeats_count:
        repeated &= usable["expert"]
    answers.loc[usable.index[repeated], "reason"] = reasons.REPEATED
    # Where experts disagree the last answer is gold, and the others count as votes.
    gold = usable[usable["expert"] & ~repeated].drop_duplicates(["task", "question"], keep="last")
    answers["gold"] = answers.index.isin(gold.index)


def _count_prefills_once(answers: pd.DataFrame) -> None:
    """However many people submit a model's answer as it stands, it is one opinion."""
    if not answers["prefilled"].any():
        return
    prefilled = answers[answers["prefilled"]]
    kept = prefilled[(prefilled["untouched"] != "") & (prefilled["reason"] == "") & ~prefilled["gold"]]
    answers.loc[kept.index[kept.duplicated(["task", "question", "untouched"])], "reason"] = reasons.SAME_PREFILL


def _standings(answers: pd.DataFrame) -> pd.Series:
    names = np.array([standing.VOTE, standing.EXPERT, standing.IMPORTED, standing.ASSISTED], object)
    which = np.select([answers["gold"], answers["imported"], answers["prefilled"]], [1, 2, 3], 0)
    found, aside = pd.Series(names[which], answers.index, object), answers.loc[answers["reason"] != "", "reason"]
    found[aside.index] = [_STANDING_OF_REASON.get(reason, standing.VOID) for reason in aside]
    return found
