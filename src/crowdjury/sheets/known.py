"""A table of known answers, as the kind of one question reads it."""

from dataclasses import dataclass, replace
from typing import Any

import pandas as pd

from crowdjury.model.ballots import Ballots
from crowdjury.model.fields import as_cell, plain
from crowdjury.model.policy import QuestionPolicy
from crowdjury.model.questions import Question
from crowdjury.model.tasks import Id
from crowdjury.sheets.options import InputOptions
from crowdjury.sheets.sheet import Sheet, fields_of, is_number, listing
from crowdjury.sheets.spelling import identity
from crowdjury.sheets.unclear import UnclearError


def tasks_by_text(ballots: Ballots, names: pd.Series) -> dict[str, Id]:
    """For a file without ids: each task by the field of its data that most `names` are from. Numbers prove nothing."""
    for field in fields_of(ballots.data)[:50]:
        texts = pd.Series({task: identity(row.get(field)) for task, row in ballots.data.items()}, dtype=object)
        texts = texts.drop_duplicates(keep=False)
        own = {
            text: task for task, text in zip(texts.index.tolist(), texts, strict=True) if text and not is_number(text)
        }
        if 2 * len(own) > len(ballots.data) and 2 * sum(identity(name) in own for name in names) > len(names):
            return own
    return {}


@dataclass(frozen=True)
class Known:
    sheet: Sheet  # only the rows that are about `question`
    question: Question
    policy: QuestionPolicy
    ballots: Ballots  # the votes
    options: InputOptions
    offered: bool = False  # the table listed the answers to choose from, so any other is a slip

    def answer_column(self, role: str) -> str:
        sheet, column = self.sheet, self.sheet.column(self.question.name)
        if self.options.named(role):
            return sheet.need(role, self.options)
        if column and plain(column) != role:
            return column
        options = replace(self.options, kind=self.question.kind if role == "label" else None)
        # Our own tasks.csv, known by its confidence, has a `gold` column of true and false beside its labels.
        return (not sheet.column("confidence") and sheet.find("truth", options)) or sheet.need(role, options)

    def answered(self, role: str) -> tuple[Sheet, pd.Series, str]:
        """The rows that answer a task of the votes, those tasks, and the column of answers."""
        column = self.answer_column(role)
        sheet = self.sheet.rows(self.sheet.text(column) != "")
        tasks = self.tasks(sheet)
        return sheet.rows(tasks.notna()), tasks.dropna(), column

    def tasks(self, sheet: Sheet) -> pd.Series:
        """Each row's task among the votes, or None. An id may come as our own tables write it."""
        names = sheet.filled(sheet.need("task", self.options), "task")
        ids = {spell(task): task for spell in (as_cell, str) for task in self.ballots.data}
        if self.ballots.numbered:
            self._refuse_row_numbers(names)
        if len(names) and not names.isin(ids).any():
            ids = tasks_by_text(self.ballots, names) or ids
        found = [ids.get(name, ids.get(identity(name).removesuffix(".0"))) for name in names]
        tasks = pd.Series(found, names.index, object)
        self.left_out("tasks", names[tasks.isna()].tolist())
        return tasks

    def _refuse_row_numbers(self, names: pd.Series) -> None:
        """Our numbers for the votes' rows say nothing about another file's. A field of the data may hold its ids."""
        flag, wanted, data = self.ballots.numbered, set(map(identity, names)), self.ballots.data
        values = {field: {identity(row.get(field)) for row in data.values()} for field in fields_of(data)[:50]}
        fitting = [field for field, own in values.items() if len(own) == len(data) and own & wanted]
        raise UnclearError(
            f"{self.sheet.where} cannot be joined to the votes: they have no task ids, and only we numbered them.",
            *([flag, field if flag == "--key" else f"task={field}"] for field in fitting),
            advice=f"Give both files the same ids, and pass {flag} {'FIELD' if flag == '--key' else 'task=NAME'}.",
        )

    def left_out(self, what: str, unknown: list[Any]) -> None:
        if unknown:
            note = f"{self.sheet.where} has {what} that the votes lack, which were left out: {listing(unknown, 3)}."
            self.sheet.notes.append(note)
