"""A taxonomy: the answer is a list of paths, each from the top of the tree to a ticked option."""

from collections.abc import Iterator
from dataclasses import replace

import msgspec
import pandas as pd

from crowdjury.engines.sets import AnswerRules
from crowdjury.engines.sets.votes import Path
from crowdjury.kinds.choices import choices_vary
from crowdjury.kinds.control import Control
from crowdjury.kinds.kind import Kind
from crowdjury.kinds.option_sets.codec import DISTANCE, OptionSetCodec, paths
from crowdjury.kinds.option_sets.engine import OptionSetEngine
from crowdjury.kinds.option_sets.tables import OptionSetTables
from crowdjury.kinds.option_sets.view import OptionSetView, training_keys
from crowdjury.kinds.task_choices import with_task_choices
from crowdjury.kinds.training import row_per_verdict
from crowdjury.model.ballots import MISFIT
from crowdjury.model.policy import QuestionPolicy
from crowdjury.model.questions import Question

BRANCHES = "branch paths"  # a key of the question's `attributes`: as JSON, the paths that `leafsOnly` forbids


class TaxonomyCodec(OptionSetCodec):
    types, nested = ("taxonomy", "choices"), True
    tables = OptionSetTables(nested)

    def configure(self, control: Control, question: Question) -> Question | str:
        """The tree is learnt from the answers: a Taxonomy may load it from elsewhere, and let annotators add to it."""
        if control.tag == "taxonomy":
            if control.is_on("labeling"):
                return "it labels regions"
            branches = {BRANCHES: msgspec.json.encode([*_branches(control)]).decode()}
            return replace(question, attributes=question.attributes | (branches if control.is_on("leafsonly") else {}))
        if not control.is_on("allownested"):
            return "its choices are not nested"
        return with_task_choices(control, question) if choices_vary(control) else question

    def blank_is_none(self, question: Question) -> bool:
        """Where one choice is asked for, a blank is no answer, as for a label."""
        return super().blank_is_none(question) and not _is_single_choice(question)

    def interpret(self, question: Question, policy: QuestionPolicy, answers: pd.DataFrame) -> pd.DataFrame:
        """An import, or an answer from before the form was changed, may be one that the form forbids."""
        branches, most = set(paths(question.attributes.get(BRANCHES, "[]"))), _max_usages(question)
        given = {answer: paths(answer) for answer in answers["answer"].unique()}
        misfits = [answer for answer, own in given.items() if branches & {*own} or (most and len(own) > most)]
        answers = super().interpret(question, policy, answers)
        return answers.assign(reason=answers["reason"].mask(answers["answer"].isin(misfits), MISFIT))

    def lists_options(self, question: Question) -> bool:
        return not _is_single_choice(question)


def _is_single_choice(question: Question) -> bool:
    several = question.attributes.get("choice", "").lower() == "multiple"
    return question.type == "choices" and question.from_config and not several


def _max_usages(question: Question) -> int | None:
    given = question.attributes.get("maxusages", "").strip()
    return int(given) if question.type == "taxonomy" and given.isdecimal() else None


def _branches(control: Control, above: Path = ()) -> Iterator[Path]:
    for child in map(Control, control.element):
        if child.tag == "choice" and child.options:
            yield (path := (*above, child.stored))
            yield from _branches(child, path)


def _rules(question: Question) -> AnswerRules:
    """A verdict must be an answer that the control allows. The editor ticks no parent of nested Choices alone."""
    leaves_only = BRANCHES in question.attributes or (question.type == "choices" and question.from_config)
    most = 1 if _is_single_choice(question) else _max_usages(question)
    return AnswerRules(nested=True, leaves_only=leaves_only, most_paths=most)


KIND = Kind(
    "taxonomy",
    TaxonomyCodec(),
    DISTANCE,
    OptionSetEngine(_rules),
    OptionSetView(),
    {
        "taxonomy.jsonl": row_per_verdict(
            "taxonomy", "no question is a taxonomy", lambda _, row: training_keys(row, nested=True)
        )
    },
)
