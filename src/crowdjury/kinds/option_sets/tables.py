"""Sets of options in files."""

import re
from dataclasses import replace

import pandas as pd

from crowdjury import kinds
from crowdjury.engines.sets.votes import Path
from crowdjury.kinds.option_sets.codec import as_answer, paths
from crowdjury.kinds.tables import Seen, Tables, result_values
from crowdjury.model.policy import QuestionPolicy
from crowdjury.model.questions import Question
from crowdjury.sheets.known import Known
from crowdjury.sheets.sheet import decoded
from crowdjury.sheets.spelling import join_spellings

MISFITS = 0.2  # the most that a control without a labeling config may have, as a share of its answers


class OptionSetTables(Tables):
    def __init__(self, nested: bool) -> None:
        self.nested = nested

    def read(self, question: Question, cell: str) -> str | None:
        """A cell is a result value, or its list. Label Studio's CSV gives a lone choice, or a lone path, by itself."""
        value = cell if cell in question.choices else decoded(cell.strip())
        if values := result_values(value):
            return kinds.of(question).codec.read(question, values)
        ticked = value if isinstance(value, list) else [value]
        if self.nested and ticked and not any(isinstance(each, list) for each in ticked):
            ticked = [ticked]
        return kinds.of(question).codec.read(question, [{question.type: ticked}])

    def claim(self, question: Question, seen: Seen) -> Question | str:
        # A control with several items in one result is asked per region.
        misfits = sum(count for (answer, _), count in seen.items() if answer is None)
        return question if misfits <= MISFITS * seen.total() else "its answers are no lists of choices"

    def respell(self, question: Question, policy: QuestionPolicy, answers: pd.Series, notes: list[str]) -> pd.Series:
        given = {answer: paths(answer) for answer in answers.unique()}
        if not self.nested:
            given = _split_lists(given, question)
        steps = pd.Series([str(step) for answer in answers for path in given[answer] for step in path], dtype=object)
        spelt = dict(zip(steps, join_spellings(steps, "label", notes, question.choices), strict=True))
        respelt = {
            answer: as_answer((tuple(spelt[str(step)] for step in path) for path in each), self.nested)
            for answer, each in given.items()
        }
        return answers.map(respelt).astype(object)

    def read_known(self, known: Known) -> pd.DataFrame:
        """The known answers, spelt as the votes are."""
        table, answers = super().read_known(known), known.ballots.answers
        votes = answers.loc[(answers["question"] == known.question.name) & (answers["reason"] == ""), "answer"]
        voted = dict.fromkeys(str(step) for answer in votes.unique() for path in paths(answer) for step in path)
        question = replace(known.question, choices=known.question.choices or tuple(voted))
        return table.assign(verdict=self.respell(question, known.policy, table["verdict"], []))


def _split_lists(given: dict[str, list[Path]], question: Question) -> dict[str, list[Path]]:
    """People type "wing; beak". Without a labeling config, a comma may as well belong to an option's name."""
    separator = re.compile(r"\s*[;|,]\s*" if question.choices else r"\s*[;|]\s*")
    return {
        answer: [(part,) for part in separator.split(str(each[0][0])) if part]
        if len(each) == 1 and each[0][0] not in question.choices
        else each
        for answer, each in given.items()
    }
