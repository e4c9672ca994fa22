"""Sort a project's answers into votes, gold, and what is set aside."""

import pandas as pd

from crowdjury.errors import UserError
from crowdjury.judge.ballots import ACCEPTED, EXCLUDED, MISFIT, NO_SIDE, REJECTED, REPEATED, SKIPPED, Ballots
from crowdjury.judge.people import find_people
from crowdjury.labelstudio.questions import Question
from crowdjury.settings import Policy, QuestionPolicy


def sort_answers(ballots: Ballots, policy: Policy) -> pd.DataFrame:
    """The answers in order of time, with every reason filled in, and two more columns.

    `value` is what the engine sees: the class after `label_map`, or the side. `gold` marks the one expert's answer
    that stands for its task and question. A row whose reason is "" is gold or a vote.
    """
    answers = ballots.answers.sort_values("annotation", kind="stable", ignore_index=True)
    answers = answers.astype({"answer": object, "reason": object})
    answers["value"] = answers["answer"]
    for question in ballots.form.questions:
        _read_choices(answers, question, policy.question(question.name))
    if "mirrored" in answers:
        _face_the_task(answers, [question.name for question in ballots.form.questions if question.kind == "pairwise"])

    experts = find_people(ballots, policy.experts)
    if "editor" in answers:  # an expert who presses Update on somebody's vote has answered for themselves
        corrected = answers["editor"].isin(experts) & ~answers["reason"].isin([SKIPPED, REJECTED])
        answers["worker"] = answers["worker"].mask(corrected, answers["editor"])
        answers["seconds"] = answers["seconds"].mask(corrected)
    excluded = answers["worker"].isin(find_people(ballots, policy.exclude_annotators))
    answers.loc[excluded & (answers["reason"] != SKIPPED), "reason"] = EXCLUDED
    expert = answers["worker"].isin(experts)
    if policy.use_ground_truth:
        expert |= _marked_ground_truth(answers)
    answers.loc[expert & (answers["reason"] == ACCEPTED), "reason"] = ""

    # An expert's answer outranks the same person's plain vote, even a later one.
    usable = answers.assign(expert=expert)[answers["reason"] == ""].sort_values("expert", kind="stable")
    repeated = usable.duplicated(["task", "question", "worker"], keep="last")
    if ballots.repeats_count:
        repeated &= usable["expert"]
    answers.loc[usable.index[repeated], "reason"] = REPEATED
    # Where experts disagree the last word stands, and the others count as votes.
    gold = usable[usable["expert"] & ~repeated].drop_duplicates(["task", "question"], keep="last")
    answers["gold"] = answers.index.isin(gold.index)
    return answers


def is_comparison(question: Question, policy: QuestionPolicy) -> bool:
    return question.kind == "pairwise" or bool(policy.sides)


def classes(question: Question, policy: QuestionPolicy) -> list[str]:
    """The config's choices, less those that `label_map` joins to another."""
    return list(dict.fromkeys(policy.label_map.get(choice, choice) for choice in question.choices))


def _read_choices(answers: pd.DataFrame, question: Question, policy: QuestionPolicy) -> None:
    if question.kind == "pairwise":
        return
    _check_choices(question, policy)
    rows = answers.index[(answers["question"] == question.name) & answers["reason"].isin(["", ACCEPTED])]
    answer = answers.loc[rows, "answer"]
    if policy.label_map:
        answer = answer.map(lambda choice: policy.label_map.get(choice, choice))
    value = answer.map(policy.sides) if policy.sides else answer
    answers.loc[rows, "answer"], answers.loc[rows, "value"] = answer, value
    if policy.sides:
        answers.loc[rows[value.isna()], "reason"] = MISFIT
        answers.loc[rows[value == "none"], "reason"] = NO_SIDE
    if question.choices:
        answers.loc[rows[~answer.isin(classes(question, policy))], "reason"] = MISFIT


def _face_the_task(answers: pd.DataFrame, pairwise: list[str]) -> None:
    """Name the side as the task has it, for those who saw it mirrored. A choice keeps its words."""
    turned = answers["mirrored"] & answers["value"].isin(["left", "right"])
    answers.loc[turned, "value"] = answers.loc[turned, "value"].map({"left": "right", "right": "left"})
    turned &= answers["question"].isin(pairwise)
    answers.loc[turned, "answer"] = answers.loc[turned, "value"]


def _check_choices(question: Question, policy: QuestionPolicy) -> None:
    if not question.choices:
        return
    key, allowed = f"questions.{question.name}", ", ".join(map(repr, question.choices))
    for name, named in (("label_map", policy.label_map.values()), ("sides", policy.sides)):
        if unknown := [choice for choice in named if choice not in question.choices]:
            raise UserError(f"{key}.{name} names {unknown[0]!r}, which is no choice. The choices are {allowed}.")
    if policy.sides and (missing := [choice for choice in classes(question, policy) if choice not in policy.sides]):
        raise UserError(f"{key}.sides leaves out {missing[0]!r}. Map it to left, right, tie or none.")
    if policy.sides and not {"left", "right"} <= set(policy.sides.values()):
        raise UserError(f"{key}.sides must map one choice to left and one to right.")


def _marked_ground_truth(answers: pd.DataFrame) -> pd.Series:
    """Rows of the annotations that a person marked. An import marks all that it brings, which says nothing."""
    marked = answers[answers["flagged"]].drop_duplicates("annotation")
    by_import = marked.duplicated("task", keep=False)
    # The same import also marks the tasks where it brought just one vote. They give themselves away by their author.
    first = marked["annotation"].isin(answers.drop_duplicates("task")["annotation"]) if len(marked) else by_import
    by_import |= first & marked["worker"].isin(marked.loc[by_import, "worker"])
    return answers["annotation"].isin(marked.loc[~by_import, "annotation"])
