"""Ratings in files."""

import pandas as pd

from crowdjury.kinds.rating.numbers import as_text, number
from crowdjury.kinds.tables import Seen, Tables
from crowdjury.model.questions import Question
from crowdjury.sheets.known import Known
from crowdjury.sheets.sheet import listing
from crowdjury.sheets.spelling import NO_ANSWER

SLIPS = 0.05  # if more of the cells are no number, the file has a way of its own to write some values


class RatingTables(Tables):
    def claim(self, question: Question, seen: Seen) -> Question | str:
        several = any(items > 1 for _, items in seen)
        return "it is asked of each region or item, which takes --label-config" if several else question

    def obstacle(self, question: Question, cells: pd.Series) -> str | None:
        """To set aside every "5 - great" or "1,200" would leave only the votes for the rest of the scale."""
        cells = cells.str.strip()
        cells = cells[~cells.str.casefold().isin(["", *NO_ANSWER])]
        odd = [cell for cell in cells.unique() if number(cell) is None and self.read(question, cell) is None]
        if (count := cells.isin(odd).sum()) > max(1, SLIPS * len(cells)):
            return (
                f"{count:,} of {len(cells):,} answers to {question.name!r} are no plain number: {listing(odd, 3)}. "
                "Write them as in 5 or 1200.5, or empty them. If the numbers are elsewhere, pass --column label=NAME."
            )
        # A program that writes 500 without decimals would write one and a half as 1.5.
        dotted = cells[cells.str.contains(".", regex=False)]
        grouped = dotted.str.fullmatch(r"-?[1-9]\d{0,2}\.\d{3}").all() and dotted.str.endswith("0").any()
        if grouped and cells.str.fullmatch(r"-?\d{3}").any():
            return f"the dot in {listing(dotted[:1])} may mark thousands. Save the numbers without such marks."
        return None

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
