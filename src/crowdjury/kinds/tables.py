"""How a kind's answers are read from files: plain tables, Label Studio's exports, and files of known answers."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

import pandas as pd

from crowdjury import kinds
from crowdjury.model.ballots import Ballots
from crowdjury.model.fields import Data
from crowdjury.model.policy import Policy, QuestionPolicy
from crowdjury.model.questions import Form, Question
from crowdjury.sheets.known import Known
from crowdjury.sheets.options import InputOptions
from crowdjury.sheets.sheet import Sheet, decoded, listing
from crowdjury.sheets.source import Source

Seen = Counter[tuple[str | None, int]]  # how often each answer was given (None: a misfit), in how many result items


class Tables:
    """By default an answer is one cell, which the kind's `read` checks. Most kinds need at most `read` of their own."""

    key = ""  # the key that marks its result values, if that is not the name of their type

    def read(self, question: Question, cell: str) -> str | None:
        """The answer in a filled cell, or None for a misfit. It must also take an answer that it gave itself.

        The cell holds Label Studio's result values, or else a bare value: `4` is read as {"rating": "4"}.
        """
        value = decoded(cell.strip())
        return kinds.of(question).codec.read(question, result_values(value) or [{self.key or question.type: value}])

    def prepare(
        self, question: Question, sheet: Sheet, cells: pd.Series, options: InputOptions
    ) -> tuple[Question, pd.Series]:
        """A column as people typed it, in the form that `read` takes; and the question, with what the column shows.

        This is for what one cell cannot tell by itself, such as whether its comma marks decimals.
        """
        return question, cells

    def claim(self, question: Question, seen: Seen) -> Question | str:
        """For answers that come without a labeling config: their question, or why they are not this kind's."""
        return question

    def read_table(
        self, sheet: Sheet, form: Form | None, policy: Policy, options: InputOptions, author: str | None
    ) -> Source | None:
        """The votes, if the table has columns that only this kind knows, such as left, right and winner."""
        return None

    def side_fields(self, form: Form, sources: Sequence[Source], options: InputOptions) -> list[tuple[str, str]]:
        """The pairs of fields that change places in a mirrored copy of a task."""
        return []

    def complete(self, ballots: Ballots, policy: Policy, options: InputOptions) -> tuple[Ballots, Policy]:
        """Fill in, from the flags and the tasks' data, what exports do not say about this kind's questions."""
        return ballots, policy

    def respell(self, question: Question, policy: QuestionPolicy, answers: pd.Series, notes: list[str]) -> pd.Series:
        """The answers of all the files, with the spellings of one answer joined."""
        return answers

    def check(self, question: Question, policy: QuestionPolicy, ballots: Ballots, where: str) -> list[str]:
        """Hints for the user, once all is read. Raises UserError for votes that the engines cannot take."""
        return []

    def read_known(self, known: Known) -> pd.DataFrame:
        """The `task` and `verdict` in each row of a table of known answers."""
        sheet, tasks, column = known.answered("label")
        question, cells = self.prepare(known.question, sheet, sheet.text(column), known.options)
        verdicts = cells.map(lambda cell: self.read(question, cell) if cell else "")
        if (misfit := verdicts.isna()).any():
            cell = listing(sheet.text(column)[misfit].iloc[:1])
            sheet.fail(f"{cell} is no answer to {known.question.name!r}. Mend it, or leave it empty.", misfit.idxmax())
        return pd.DataFrame({"task": tasks, "verdict": verdicts}, dtype=object)[verdicts != ""]

    def unvoted_tasks(self, known: Known) -> tuple[Sheet, Data]:
        """A table of models' answers with its tasks named as in the votes, and the data of those that it alone has.

        Only a kind that learns from a task without votes gives any.
        """
        return known.sheet, {}

    def as_answers(self, question: Question, policy: QuestionPolicy, verdicts: pd.Series) -> pd.Series:
        """What an annotator would have answered, to give these verdicts."""
        return verdicts


def result_values(value: Any) -> list[dict[str, Any]]:
    """Label Studio's CSV and JSON-MIN give a control's result values as a list, or the only one by itself."""
    values = value if isinstance(value, list) else [value]
    return values if all(isinstance(each, dict) for each in values) else []
