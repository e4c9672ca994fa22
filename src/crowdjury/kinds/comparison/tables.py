"""Comparisons in files. Known winners may be given by task, by pair of items, or as the items' scores."""

import numpy as np
import pandas as pd

from crowdjury.kinds.choices import ChoiceTables
from crowdjury.kinds.comparison import pair_table, side_fields
from crowdjury.kinds.comparison.layout import Layout, lay_out
from crowdjury.kinds.comparison.winners import read_sides
from crowdjury.kinds.tables import Tables
from crowdjury.model.fields import plain
from crowdjury.model.policy import QuestionPolicy
from crowdjury.model.questions import Question
from crowdjury.sheets.known import Known
from crowdjury.sheets.spelling import fold


def read_winners(known: Known) -> pd.DataFrame:
    sheet, options, layout = known.sheet, known.options, lay_out(known.question, known.policy, known.ballots.data)
    if not (sheet.column(known.question.name) or sheet.find("winner", options)) and sheet.find("score", options):
        return _from_scores(known, layout)
    if not sheet.find("task", options) or (sheet.find("left", options) and sheet.find("right", options)):
        return _from_pairs(known, layout)
    sheet, tasks, column = known.answered("winner")
    shown = layout.sides.reindex(tasks).fillna("").set_axis(tasks.index)
    sides = {fold(choice): side for choice, side in known.policy.sides.items()}
    sheet = sheet.with_columns({column: sheet.text(column).map(lambda text: sides.get(fold(text), text))})
    verdicts = read_sides(sheet, column, shown["left"], shown["right"], ("", ""))
    return pd.DataFrame({"task": tasks, "verdict": verdicts}, dtype=object)


def _from_pairs(known: Known, layout: Layout) -> pd.DataFrame:
    """A row answers its task. Without a task column, it answers every task that shows its two items."""
    sheet, options = known.sheet, known.options
    column, task = known.answer_column("winner"), sheet.find("task", options)
    titles = sheet.need("left", options), sheet.need("right", options)
    left, right = (sheet.filled(title, "item") for title in titles)
    rows = pd.DataFrame({"left": left, "right": right, "verdict": read_sides(sheet, column, left, right, titles)})
    if task:
        rows["task"] = known.tasks(sheet)
    if "group" in layout.sides and (group := sheet.find("group", options)):
        rows["group"] = sheet.text(group)
    rows = rows.astype(object).reset_index(names="row")
    swapped = rows.rename(columns={"left": "right", "right": "left"})[rows["left"] != rows["right"]]
    swapped["verdict"] = swapped["verdict"].map({"left": "right", "right": "left", "tie": "tie"}).astype(object)
    shown = layout.sides.rename_axis("task").reset_index().astype(object)
    found = pd.concat([rows, swapped]).merge(shown, on=[name for name in shown if name in rows]).sort_values("row")
    if not task and (layout.per_task or "group" in shown) and "group" not in rows:
        several = (
            found["row"].duplicated() if layout.per_task else found.groupby("row")["group"].transform("nunique") > 1
        )
        if several.any():
            fix = "task" if layout.per_task else "group"
            sheet.fail(f"these two items meet in several {fix}s. Add a {fix} column.", found["row"][several].iloc[0])
    lost = rows[~rows["row"].isin(found["row"]) & (rows["task"].notna() if task else True)]
    known.left_out("pairs", list(zip(lost["left"], lost["right"], strict=True)))
    return found.set_index("row")[["task", "verdict"]]


def _from_scores(known: Known, layout: Layout) -> pd.DataFrame:
    """The higher score wins, or the lower rank. Equal scores say nothing about a pair."""
    sheet, options = known.sheet, known.options
    column, items = sheet.need("score", options), sheet.filled(sheet.need("item", options), "item")
    scores = pd.to_numeric(sheet.text(column), errors="coerce") * (-1 if plain(column) == "rank" else 1)
    if scores.isna().any():
        sheet.fail(f"the {column} is not a number such as 1234.5.", scores.isna().idxmax())
    if items.duplicated().any():
        sheet.fail("an earlier row has this item too. Keep one.", items.duplicated().idxmax())
    compared = {*layout.sides["left"], *layout.sides["right"]}
    known.left_out("items", [item for item in items if item not in compared])
    by_item = scores.set_axis(items)
    lead = layout.sides["left"].map(by_item).astype(float) - layout.sides["right"].map(by_item).astype(float)
    lead = lead[lead.notna() & (lead != 0)]
    return pd.DataFrame({"task": lead.index, "verdict": np.where(lead > 0, "left", "right")}, dtype=object)


class ComparisonTables(ChoiceTables):
    key = "selected"
    read_table = staticmethod(pair_table.read_pairs)
    read_known = staticmethod(read_winners)
    unvoted_tasks = staticmethod(pair_table.judged_tasks)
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
