"""Read the answers in a table's cells, and work out the questions of a file that has no labeling config."""

from collections import Counter, defaultdict
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from crowdjury import kinds
from crowdjury.kinds.tables import Seen, result_values
from crowdjury.model.ballots import EMPTY, MISFIT
from crowdjury.model.questions import Form, Question
from crowdjury.sheets.limits import check_questions
from crowdjury.sheets.sheet import decoded

FREE_TEXT = "it looks like free text"

# By control and result type: how often each cell or list of items was given, with its number of items.
Given = Mapping[str, Mapping[str, Counter[tuple[Any, int]]]]


def plain_question(name: str, stated: str | None = None) -> Question:
    """What a column of bare values answers: a question of the stated kind, or of the first in the table of kinds."""
    kind = kinds.named(stated or kinds.NAMES[0])
    return Question(name, kind.name, kind.codec.types[0])


def read_cells(cells: pd.Series, name: str, form: Form, submitted: bool = False) -> pd.DataFrame:
    """The `answer` in each cell of a control, and the `reason` why it is no vote.

    In a `submitted` annotation an empty cell is a result without items, which some kinds take for "there is none".
    """
    question = next((each for each in form.questions if each.name == name), plain_question(name))
    kind, (codes, spellings) = kinds.of(question), pd.factorize(cells)
    empty = kind.codec.read(question, []) if submitted else ""
    read = pd.Series(
        [kind.codec.tables.read(question, cell) if cell.strip() else empty for cell in spellings], dtype=object
    )
    reason = np.select([read.isna(), read == ""], [MISFIT, EMPTY], "")
    return pd.DataFrame({"answer": read.fillna(""), "reason": reason}, dtype=object).take(codes).set_axis(cells.index)


def type_of(cell: str) -> str:
    """The type of result that Label Studio would have written such a cell for, or "" if no kind reads it."""
    if values := result_values(value := decoded(cell.strip())):
        return next(
            (tag for kind in kinds.every() for tag in kind.codec.types if (kind.codec.tables.key or tag) in values[0]),
            "",
        )
    objects = isinstance(value, list) and any(isinstance(each, dict) for each in value)
    return "" if objects else plain_question("").type


def form_of(columns: Mapping[str, pd.Series], chosen: bool, where: str) -> Form:
    """The questions that these columns answer. Unless the user has `chosen` them, some may be free text."""
    check_questions(where, len(columns))
    given: Given = defaultdict(lambda: defaultdict(Counter))
    typed = []
    for name, cells in columns.items():
        read = read_cells(cells, name, Form(()))
        filled, words = read["reason"] != EMPTY, read["answer"][read["reason"] == ""]
        # A TextArea's cell looks like a choice, but hardly two people type the same.
        if len(columns) > 1 and not chosen and words.nunique() > max(2, filled.sum() / 2):
            typed.append((name, FREE_TEXT))
            continue
        for cell, count in cells[filled].value_counts().items():
            given[name][type_of(cell)][cell, 1] = count
    form = guess_form(given, lambda question, cell: kinds.of(question).codec.tables.read(question, cell), {})
    return replace(form, unjudged=(*form.unjudged, *typed))


def guess_form(given: Given, read: Callable[[Question, Any], str | None], targets: Mapping[str, str]) -> Form:
    """Each control has its commonest type of result, and goes to the first kind that claims its answers."""
    found: dict[str, Question | str] = {}
    tags = {}
    for control in sorted(filter(None, given)):
        tag, counts = max(given[control].items(), key=lambda entry: entry[1].total())
        tags[control], claims = tag, []
        for kind in (kind for kind in kinds.every() if tag in kind.codec.types):
            question, seen = Question(control, kind.name, tag, targets.get(control, "")), Seen()
            for (raw, items), count in counts.items():
                seen[read(question, raw), items] += count
            claims.append(kind.codec.tables.claim(replace(question, to_name=kind.codec.submitted_to(question)), seen))
        claims.append("crowdjury does not judge this type of control")
        found[control] = next((claim for claim in claims if isinstance(claim, Question)), claims[0])
    questions = tuple(claim for claim in found.values() if isinstance(claim, Question))
    form = Form(questions, tuple((control, why) for control, why in found.items() if isinstance(why, str)))
    return kinds.with_optional_aside(form, tags)
