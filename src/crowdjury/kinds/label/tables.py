"""Labels in files."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd

from crowdjury.errors import UserError
from crowdjury.kinds.choices import ChoiceTables, classes
from crowdjury.kinds.tables import Seen
from crowdjury.model.ballots import Ballots
from crowdjury.model.fields import as_cell, plain
from crowdjury.model.policy import QuestionPolicy
from crowdjury.model.questions import Question
from crowdjury.sheets.known import Known
from crowdjury.sheets.options import InputOptions
from crowdjury.sheets.scales import SCALE_WORDS
from crowdjury.sheets.sheet import Sheet, listing
from crowdjury.sheets.spelling import NO_ANSWER, fold

MAX_CLASSES = 1000  # every task has a probability for each
SEVERAL = 0.2  # if more of a control's answers hold several choices, it allows them. Fewer are slips, and set aside.
NEAR = 0.8  # on a scale, votes that differ are at most this far apart, as a share of what chance gives
_STEP_IN_WORDS = re.compile(r"\d+ ?[-\u2013=:.)] ?[^\W\d]")  # 5 - Excellent


class LabelTables(ChoiceTables):
    def claim(self, question: Question, seen: Seen) -> Question | str:
        # A control with several items in one result is asked per region.
        several = sum(count for (answer, items), count in seen.items() if answer is None or items > 1)
        return "its answers hold several choices" if several > max(1, SEVERAL * seen.total()) else question

    def prepare(
        self, question: Question, sheet: Sheet, cells: pd.Series, options: InputOptions
    ) -> tuple[Question, pd.Series]:
        """--choices is for the questions that have any of them."""
        if question.choices or not {*map(fold, options.offered())} & {
            *map(fold, cells.unique() if options.choices else ())
        }:
            return question, cells
        return replace(question, choices=options.offered()), cells

    def check(self, question: Question, policy: QuestionPolicy, ballots: Ballots, where: str) -> list[str]:
        if not question.choices and len(given := _given(question, ballots)) > MAX_CLASSES:
            raise UserError(
                f"{where}: {question.name!r} has {len(given):,} different labels ({listing(given, 3)}), over the "
                f"limit of {MAX_CLASSES:,}. If the labels are in another column, pass --column label=NAME."
            )
        return [] if question.choices else _about_numbers(question, ballots)

    def read_known(self, known: Known) -> pd.DataFrame:
        question, label_map = known.question, known.policy.label_map
        sheet, tasks, column = known.answered("label")
        voted = {label_map.get(label, label) for label in _given(question, known.ballots)}
        names, text = classes(question, known.policy) or sorted(voted), sheet.text(column)
        spellings = {fold(spell(label)): label for spell in (as_cell, str) for label in names}
        spellings |= {fold(label): joined for label, joined in label_map.items()}
        unknown = text[[label not in names and fold(label) not in spellings for label in text]]
        # A class that nobody chose may be real. If most of the file is like that, it has other names for the classes.
        if len(unknown) and names and (question.choices or known.offered or len(unknown) * 2 >= len(text)):
            sheet.fail(
                f"the label {listing(unknown.iloc[:1])} is none of {listing(names)}. Mend it, or join it to one of "
                f"them with label_map under [defaults.questions.{question.name}] in the config file.",
                unknown.index[0],
            )
        if len(unknown):
            sheet.notes.append(f"{sheet.where} has labels that no annotator chose: {listing(unknown.unique(), 3)}.")
        labels = [label if label in names else spellings.setdefault(fold(label), label) for label in text]
        return pd.DataFrame({"task": tasks, "verdict": labels}, dtype=object)


def _given(question: Question, ballots: Ballots) -> list[str]:
    answers = ballots.answers
    return list(answers.loc[(answers["question"] == question.name) & (answers["reason"] == ""), "answer"].unique())


def _about_numbers(question: Question, ballots: Ballots) -> list[str]:
    """Labels that are numbers may be ratings, and R and pandas write a missing one as a word."""
    given = _given(question, ballots)
    steps_in_words = [label for label in given if plain(label) in SCALE_WORDS or _STEP_IN_WORDS.match(label)]
    if len(steps_in_words) > max(3, len(given) - 3):
        return [
            f"The steps of a scale on {listing([question.name])} were judged as classes, in no order. If they are a "
            "table's ratings, pass --kind rating."
        ]
    gaps = [label for label in given if fold(label) in NO_ANSWER]
    if len(given) - len(gaps) < 2 or pd.to_numeric(pd.Series(given), errors="coerce").count() < len(given) - len(gaps):
        return []
    name, answers, notes = listing([question.name]), ballots.answers, []
    if gaps:
        notes.append(f"On {name}, {listing(gaps)} counts as a class beside the numbers. If it is no vote, empty it.")
    votes = answers[(answers["question"] == question.name) & (answers["reason"] == "") & ~answers["answer"].isin(gaps)]
    ranks = pd.to_numeric(votes["answer"]).rank(method="dense")
    steps = ranks.groupby(pd.factorize(votes["task"])[0]).diff().abs()
    steps = steps[steps > 0]
    counts = np.bincount(ranks.astype(int))
    apart = np.abs(np.subtract.outer(*[np.arange(len(counts))] * 2))
    by_chance = counts @ apart @ counts / max(int(counts @ (apart > 0) @ counts), 1)
    if len(steps) >= 20 and steps.mean() < NEAR * by_chance:
        notes.append(
            f"The numbers on {name} were judged as classes. If they are a table's ratings, pass --kind rating."
        )
    return notes
