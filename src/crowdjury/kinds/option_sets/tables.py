"""Sets of options in files."""

import json
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

import pandas as pd

from crowdjury import kinds
from crowdjury.engines.sets.votes import Path
from crowdjury.kinds.option_sets.codec import as_answer, paths
from crowdjury.kinds.tables import Seen, Tables, result_values
from crowdjury.kinds.task_choices import with_lists_found
from crowdjury.model.ballots import Ballots
from crowdjury.model.policy import Policy, QuestionPolicy
from crowdjury.model.questions import Question
from crowdjury.sheets.known import Known
from crowdjury.sheets.options import InputOptions
from crowdjury.sheets.sheet import Sheet, decoded, listing
from crowdjury.sheets.spelling import fold, join_spellings
from crowdjury.sheets.unclear import UnclearError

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

    def prepare(
        self, question: Question, sheet: Sheet, cells: pd.Series, options: InputOptions
    ) -> tuple[Question, pd.Series]:
        """A form joins its ticks with commas, unless the column shows that they are joined in another way."""
        if self.nested:
            return question, cells
        question = replace(question, choices=question.choices or options.offered())
        typed = [cell for cell in cells.unique() if not cell.lstrip().startswith(("[", "{"))]
        if not question.choices and any(";" in cell or "|" in cell for cell in typed):
            return question, cells
        ticks = {cell: _ticks(cell, question.choices) for cell in typed if "," in cell}
        if not question.choices and (pair := _never_apart([ticks.get(cell, [cell.strip()]) for cell in typed])):
            cell = next(cell for cell, own in ticks.items() if pair[0] in own)
            apart = list(dict.fromkeys(tick for each in typed for tick in ticks.get(each, [each.strip()]) if tick))
            whole = [", ".join(pair) if tick == pair[0] else tick for tick in apart if tick != pair[1]]
            raise UnclearError(
                f"{sheet.place((cells == cell).idxmax())}: {listing([', '.join(pair)])} may be one option, or two.",
                *(["--choices", ";".join(each)] for each in (whole, apart)),
            )
        lists = {cell: json.dumps(own) for cell, own in ticks.items()}
        return question, cells.map(lambda cell: lists.get(cell, cell)).astype(object)

    def claim(self, question: Question, seen: Seen) -> Question | str:
        # A control with several items in one result is asked per region.
        misfits = sum(count for (answer, _), count in seen.items() if answer is None)
        return question if misfits <= MISFITS * seen.total() else "its answers are no lists of choices"

    def complete(self, ballots: Ballots, policy: Policy, options: InputOptions) -> tuple[Ballots, Policy]:
        own = [each for each in ballots.form.questions if kinds.of(each).codec.tables is self]
        return with_lists_found(ballots, own, paths), policy

    def respell(self, question: Question, policy: QuestionPolicy, answers: pd.Series, notes: list[str]) -> pd.Series:
        if question.task_choices:  # two of them may differ in a hyphen alone
            return answers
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
        answers = known.ballots.answers
        votes = answers.loc[(answers["question"] == known.question.name) & (answers["reason"] == ""), "answer"]
        voted = dict.fromkeys(str(step) for answer in votes.unique() for path in paths(answer) for step in path)
        question = replace(known.question, choices=known.question.choices or tuple(voted))
        table = super().read_known(replace(known, question=known.question if self.nested else question))
        return table.assign(verdict=self.respell(question, known.policy, table["verdict"], []))


def _ticks(cell: str, choices: Sequence[str]) -> list[str]:
    """A comma within brackets, within a number or within one of the `choices` separates nothing."""
    pieces, known, ticks = re.split(r"[;|]|,(?!\d{3}\b)(?![^(]{0,200}\))", cell), set(map(fold, choices)), []
    while pieces:
        longest = range(min(len(pieces), 10), 1, -1)
        count = next((count for count in longest if fold(",".join(pieces[:count])) in known), 1)
        ticks.append(",".join(pieces[:count]).strip())
        pieces = pieces[count:]
    return list(filter(None, ticks))


def _never_apart(answers: list[list[str]]) -> tuple[str, str] | None:
    """Two ticks that only ever come together, one after the other."""
    singly = Counter(tick for answer in answers for tick in answer)
    pairs = Counter(pair for answer in answers for pair in pairwise(answer))
    return next((pair for pair, count in pairs.items() if singly[pair[0]] == count == singly[pair[1]]), None)


def _split_lists(given: dict[str, list[Path]], question: Question) -> dict[str, list[Path]]:
    """People type "wing; beak". Without a labeling config, a comma may as well belong to an option's name."""
    separator = re.compile(r"\s*[;|,]\s*" if question.choices else r"\s*[;|]\s*")
    return {
        answer: [(part,) for part in separator.split(str(each[0][0])) if part]
        if len(each) == 1 and each[0][0] not in question.choices
        else each
        for answer, each in given.items()
    }
