"""Sort a project's answers into votes, gold, and what is set aside."""

import pandas as pd

from crowdjury import kinds
from crowdjury.judge.people import cut_offs, find_people, times
from crowdjury.model.ballots import ACCEPTED, BY_MODEL, EXCLUDED, LATE, NO_PERSON, REJECTED, REPEATED, SKIPPED, Ballots
from crowdjury.model.policy import Policy


def sort_answers(ballots: Ballots, policy: Policy) -> pd.DataFrame:
    """The answers in order of time, with every reason filled in, and two more columns.

    `value` is what the engine sees, such as the class after `label_map`. `gold` marks the one expert's answer that
    stands for its task and question. A row whose reason is "" is gold or a vote.
    """
    answers = ballots.answers.sort_values("annotation", kind="stable", ignore_index=True)
    answers = answers.astype({"answer": object, "reason": object})
    answers["value"] = answers["answer"]
    for question in ballots.form.questions:
        own = answers[(answers["question"] == question.name) & answers["reason"].isin(["", ACCEPTED])]
        read = kinds.of(question).interpret(question, policy.question(question.name), own)
        for column in ("answer", "value", "reason"):
            answers.loc[own.index, column] = read[column].to_numpy(object)

    # An expert who presses Update on somebody's vote has answered for themselves.
    experts = find_people(ballots, policy.experts)
    corrected = answers["editor"].isin(experts) & ~answers["reason"].isin([SKIPPED, REJECTED])
    answers["worker"] = answers["worker"].mask(corrected, answers["editor"])
    answers["seconds"] = answers["seconds"].mask(corrected)

    for worker, start in cut_offs(ballots, policy).items():
        own = answers[(answers["worker"] == worker) & (answers["reason"] != SKIPPED)]
        answers.loc[own.index[times(own) >= start], "reason"] = LATE
    excluded = answers["worker"].isin(find_people(ballots, policy.exclude_annotators))
    answers.loc[excluded & (answers["reason"] != SKIPPED), "reason"] = EXCLUDED
    by_model = answers["worker"].isin(find_people(ballots, policy.model_annotators))
    answers.loc[by_model & (answers["reason"] == ""), "reason"] = BY_MODEL
    expert = answers["worker"].isin([*experts, *NO_PERSON]) | answers["expert"]
    if policy.use_ground_truth:
        expert |= _marked_ground_truth(answers)
    answers.loc[expert & (answers["reason"] == ACCEPTED), "reason"] = ""
    # Where a task's answers are together too large to judge, the expert's counts if it is within the limits alone.
    refused = answers[expert & answers["reason"].isin(kinds.limits(ballots.form.questions))]
    for question in ballots.form.questions:
        if len(own := refused[refused["question"] == question.name].drop_duplicates("task", keep="last")):
            alone = kinds.of(question).interpret(question, policy.question(question.name), own.assign(reason=""))
            answers.loc[own.index, "reason"] = alone["reason"].to_numpy(object)

    # An expert's answer outranks the same person's plain vote, even a later one.
    usable = answers.assign(expert=expert)[answers["reason"] == ""].sort_values("expert", kind="stable")
    repeated = usable.duplicated(["task", "question", "worker"], keep="last")
    if ballots.repeats_count:
        repeated &= usable["expert"]
    answers.loc[usable.index[repeated], "reason"] = REPEATED
    # Where experts disagree the last answer is gold, and the others count as votes.
    gold = usable[usable["expert"] & ~repeated].drop_duplicates(["task", "question"], keep="last")
    answers["gold"] = answers.index.isin(gold.index)
    return answers


def _marked_ground_truth(answers: pd.DataFrame) -> pd.Series:
    """Rows of the annotations that a person marked as ground truth.

    Label Studio also marks every annotation that an import brings. A person can mark only one on a task, so several
    marks mean an import. So does a mark on a task's first annotation, if its author has imported ones elsewhere.
    """
    marked = answers[answers["flagged"]].drop_duplicates("annotation")
    by_import = marked.duplicated("task", keep=False)
    first = marked["annotation"].isin(answers.drop_duplicates("task")["annotation"]) if len(marked) else by_import
    by_import |= first & marked["worker"].isin(marked.loc[by_import, "worker"])
    return answers["annotation"].isin(marked.loc[~by_import, "annotation"])
