"""The stage that decides what each answer is worth, from where it came from. docs/standing.md gives the rules."""

from collections.abc import Collection, Hashable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import pandas as pd

from crowdjury import kinds
from crowdjury.judge.models.evidence import sort_models, usable, weighable
from crowdjury.judge.models.origins import with_origins
from crowdjury.judge.standing.answers import sort_answers
from crowdjury.judge.standing.outdated import awaiting_votes
from crowdjury.kinds.engine import Votes
from crowdjury.model.ballots import REVIEW_WORKER, Ballots
from crowdjury.model.parameters import FittedState
from crowdjury.model.policy import Policy
from crowdjury.model.questions import Question
from crowdjury.model.standing import QuestionFacts
from crowdjury.model.tasks import Id


@dataclass(frozen=True)
class Evidence:
    ballots: Ballots  # with the form as the policy has it
    policy: Policy
    answers: pd.DataFrame  # as `sort_answers` describes them
    facts: Mapping[str, QuestionFacts]  # by question
    unasked: Mapping[str, Mapping[Id, str]]  # by question and task: what its voters were not asked, in words
    all_models: pd.DataFrame  # every model's last answers, with those that do not fit
    scored_models: pd.DataFrame  # those that fit, with whether they can have come from the votes
    weighed_models: pd.DataFrame  # those of them that an engine may weigh
    keeps_model_verdicts: bool = False  # on tasks that no person has answered, whatever the policy says

    @cached_property
    def outdated(self) -> dict[str, list[Id]]:
        """By question: the tasks that get no verdict until they are asked again."""
        return {question.name: awaiting_votes(self.answers, question) for question in self.ballots.form.questions}

    @cached_property
    def votes(self) -> dict[str, Votes]:
        """By question: all that its engine gets to see."""
        return {question.name: self._votes(question) for question in self.ballots.form.questions}

    def _votes(self, question: Question) -> Votes:
        answers, models, name = self.answers, self.weighed_models, question.name
        return Votes(
            question,
            self.policy.question(name),
            answers[(answers["question"] == name) & (answers["reason"] == "")],
            models[(models["question"] == name) & ~models["task"].isin(self.outdated[name])],
            self.ballots.data,
            self.ballots.repeats_count,
        )

    def without_review_of(self, tasks: Collection[Hashable]) -> Self:
        hidden = (self.answers["worker"] == REVIEW_WORKER) & self.answers["task"].isin(tasks)
        return replace(self, answers=self.answers[~hidden])


def decide_standing(ballots: Ballots, policy: Policy, last: FittedState | None = None) -> Evidence:
    """If these are only some of a project's tasks, the `last` fit says what the whole of it showed."""
    for question in ballots.form.questions:
        ballots = kinds.of(question).codec.match_data(question, ballots)
    ballots = replace(ballots, form=kinds.judged_form(ballots.form, policy))
    answers, facts, unasked = sort_answers(ballots, policy, last.facts if last else None)
    given = sort_models(ballots, policy, answers)
    scored = with_origins(usable(given), answers, ballots.form.questions, last.leak_checks if last else None)
    return Evidence(ballots, policy, answers, facts, unasked, given, scored, weighable(scored, answers))
