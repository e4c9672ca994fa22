"""Comparisons in files."""

import pandas as pd

from crowdjury.kinds.choices import ChoiceTables
from crowdjury.kinds.comparison import known, pair_table, side_fields
from crowdjury.kinds.tables import Tables
from crowdjury.model.policy import QuestionPolicy
from crowdjury.model.questions import Question


class ComparisonTables(ChoiceTables):
    key = "selected"
    read_table = staticmethod(pair_table.read_pairs)
    read_known = staticmethod(known.read_winners)
    complete = staticmethod(side_fields.place_sides)
    check = staticmethod(side_fields.leaderboard_hint)
    side_fields = staticmethod(side_fields.swapping_fields)

    def read(self, question: Question, cell: str) -> str | None:
        if question.type == "choices":
            return super().read(question, cell)
        if (word := cell.strip().lower()) in ("left", "right", "tie"):
            return word
        return Tables.read(self, question, cell) if self.key in cell else None

    def as_answers(self, question: Question, policy: QuestionPolicy, verdicts: pd.Series) -> pd.Series:
        choices = {side: choice for choice, side in reversed(policy.sides.items())}
        return verdicts.map(choices).fillna("tie") if question.type == "choices" and choices else verdicts
