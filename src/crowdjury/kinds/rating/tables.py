"""Ratings in files."""

import re
from dataclasses import replace

import pandas as pd

from crowdjury.kinds.rating.cells import scale_for, without_words
from crowdjury.kinds.rating.numbers import as_text
from crowdjury.kinds.tables import Seen, Tables
from crowdjury.model.fields import plain
from crowdjury.model.questions import Question
from crowdjury.sheets.known import Known
from crowdjury.sheets.numbers import read_numbers
from crowdjury.sheets.options import DECIMALS, InputOptions
from crowdjury.sheets.scales import SCALE, numbers_of
from crowdjury.sheets.sheet import Sheet, is_number, listing
from crowdjury.sheets.spelling import NO_ANSWER, fold
from crowdjury.sheets.unclear import UnclearError

_MOST_STEPS, _MANY_WORDS = 11, 0.15  # that many different words, in that share of the cells, are a scale
_DECIMAL = "decimal mark"  # a key of the question's `attributes`: what --decimal said, for an expert's sheet too
_OPTS_OUT = re.compile(r"(n/a|not applicable|skip(ped)?|(i )?(don.?t|do not) know|can(no|.)t (judge|tell|say))\b\D*")


def _is_no_rating(cell: str) -> bool:
    """A form offers a way out beside its scale."""
    return not cell or fold(cell) in NO_ANSWER or bool(_OPTS_OUT.fullmatch(fold(cell)))


class RatingTables(Tables):
    def claim(self, question: Question, seen: Seen) -> Question | str:
        several = any(items > 1 for _, items in seen)
        return "it is asked of each region or item, which takes --label-config" if several else question

    def prepare(
        self, question: Question, sheet: Sheet, cells: pd.Series, options: InputOptions
    ) -> tuple[Question, pd.Series]:
        typed = cells.drop_duplicates()
        text = typed.map(str.strip).astype(object)
        text = text.mask(text.map(_is_no_rating).astype(bool), "")
        offered = options.offered() or tuple(filter(None, question.attributes.get(SCALE, "").split(";")))
        listed = text.map(plain).isin(numbers_of(offered)) & ~text.map(is_number).astype(bool)
        decimal = options.decimal or question.attributes.get(_DECIMAL)
        numbers, either = read_numbers(without_words(text).mask(listed, "").astype(object), decimal)
        if either.any() and sheet.unit == "record" and not text[either].str.contains(",|0$").any():
            numbers, either = read_numbers(without_words(text).astype(object), "point")  # JSON's own numbers
        if either.any():
            row = either.idxmax()
            raise UnclearError(
                f"{sheet.place(row)}: the mark in {listing([text[row]])} may stand for decimals or for thousands.",
                *(["--decimal", each] for each in DECIMALS),
            )
        words = text[numbers.isna() & (text != "") & ~text.str.startswith(("[", "{")).astype(bool)]
        scale = scale_for(words, numbers.dropna(), offered) if len(words) else ()
        steps = words.map(plain).map(numbers_of(scale)).astype(float).dropna().sort_values()
        unknown = words.drop(steps.index)
        if 1 < len(unknown) <= _MOST_STEPS and cells.isin(typed[unknown.index]).mean() > _MANY_WORDS:
            sheet.fail(
                f"{listing(unknown, 5)} are no numbers, and no scale that we know. List all its steps from the lowest "
                "to the highest, as in --choices 'Bad;Fair;Good'. If the ratings are in another column, pass --column "
                "label=NAME.",
                unknown.index[0],
            )
        if len(steps) and scale is not offered:
            read = ", ".join(f"{listing([words[row]])} as {step:g}" for row, step in steps.drop_duplicates().items())
            sheet.notes.append(f"On {question.name!r}, read {read}. For other steps, list them with --choices.")
        numbers = numbers.fillna(steps)
        plainly = dict(zip(typed, numbers.map(as_text).where(numbers.notna(), text), strict=True))
        learnt = {key: value for key, value in ((SCALE, ";".join(scale)), (_DECIMAL, decimal)) if value}
        return replace(question, attributes=question.attributes | learnt), cells.map(plainly).astype(object)

    def read_known(self, known: Known) -> pd.DataFrame:
        found, answers = super().read_known(known), known.ballots.answers
        voted = answers.loc[(answers["question"] == known.question.name) & (answers["reason"] == ""), "answer"]
        low, high = voted.astype(float).min(), voted.astype(float).max()
        far = found["verdict"][~found["verdict"].astype(float).between(2 * low - high, 2 * high - low)]
        if len(far) and high > low:
            known.sheet.notes.append(
                f"{known.sheet.place(far.index[0])}: {far.iloc[0]} is far from the votes, which run from "
                f"{as_text(low)} to {as_text(high)}. Such answers count as gold, so check them: {len(far):,} in all."
            )
        return found
