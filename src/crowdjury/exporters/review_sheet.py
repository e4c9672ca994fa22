"""A blind sheet for an expert: what each task shows and the answers allowed, with no vote and no verdict."""

import codecs
from collections.abc import Callable, Collection, Sequence
from typing import Any, NamedTuple

import pandas as pd

from crowdjury import kinds
from crowdjury.exporters.tables import DATA_PREFIX, csv_bytes
from crowdjury.judge.review import next_reviews
from crowdjury.kinds.media import is_address
from crowdjury.model.ballots import CANNOT_TELL
from crowdjury.model.content import content_fields, content_within, is_item_list
from crowdjury.model.fields import item_name, plain
from crowdjury.model.judgement import Judgement
from crowdjury.model.questions import Question, Shown, shown_value
from crowdjury.model.tasks import Id
from crowdjury.sheets.review import CODE, DRAW, TASK, answer_title, task_code
from crowdjury.sheets.sheet import as_text, decoded, fields_of
from crowdjury.sheets.spelling import fold

LONGEST = 32_000  # characters; a spreadsheet's cell takes little more
EXAMPLES, EXAMPLE_CHARACTERS = 10, 300

_ON_A_PROPOSAL = {"accept", "reject"}  # Prodigy's answers to whether the task's own `label` is right

Columns = dict[str, list[Any]]


class ReviewSheet(NamedTuple):
    table: pd.DataFrame
    shown: list[str]  # the columns that show the task
    hidden: list[str]  # without a labeling config, the other fields: any may give the answer away

    def encode(self) -> bytes:
        content = csv_bytes(self.table)
        return content if content.isascii() else codecs.BOM_UTF8 + content  # without which Excel misreads UTF-8


def review_sheet(judgement: Judgement, size: int, show: Sequence[str] = ()) -> ReviewSheet:
    """The next `size` tasks. Rows at the end of an earlier sheet that were left blank may come again.

    Beside a comparison's sides, it has the fields in `show`; or else what the form shows, or what is plainly content.
    """
    draws = next_reviews(judgement, size, queued=False)
    tasks, questions = draws["task"].tolist(), judgement.questions
    asked: Columns = {}
    for question in questions:
        asked[answer_title(question)] = [""] * len(tasks)
        asked[f"allowed for {question.name}"] = [_allowed(judgement, question, tasks)] * len(tasks)
    codes = {CODE: list(map(task_code, tasks)), DRAW: draws["draw"].tolist()}

    sides, placed = _sides(judgement, tasks)
    if any(question.from_config for question in questions):
        context = [each for question in questions for each in question.context]
        fields, others = [each.field for each in context], []
        partly_seen = [each.field for each in context if each.tag == "list"]
    else:
        others = [field for field in fields_of(judgement.data) if field not in placed]
        partly_seen = fields = _content(judgement, others)
    fields = list(dict.fromkeys(show or [field for field in fields if field not in placed]))
    shown = {name: _values(judgement, tasks, Shown(name)) for name in fields}
    if not show:
        shown |= {name: [content_within(_unpacked(each)) for each in shown[name]] for name in {*partly_seen} & {*shown}}
    hidden = [field for field in others if field not in fields]

    columns: Columns = {TASK: [task_code(task) if _names_authors(judgement, task) else task for task in tasks]}
    for name, values in (*shown.items(), *sides.items()):
        while plain(name) in map(plain, [*columns, *asked, *codes]):
            name = DATA_PREFIX + name
        columns[name] = [(item_name(value) or "")[:LONGEST] for value in values]
    return ReviewSheet(pd.DataFrame(columns | asked | codes, dtype=object), [*fields, *sides], hidden)


def _values(judgement: Judgement, tasks: list[Id], shown: Shown) -> list[Any]:
    return [shown_value(judgement.data[task], shown) for task in tasks]


def _sides(judgement: Judgement, tasks: list[Id]) -> tuple[Columns, set[str]]:
    """A column for each side of a question that has two, and the fields that those stand for."""
    columns: Columns = {}
    placed = set[str]()
    for question in judgement.questions:
        policy = judgement.policy.question(question.name)
        for side, shown, item in (
            ("left", question.left, policy.left_item),
            ("right", question.right, policy.right_item),
        ):
            # Where an item is only the author of what is shown, its name could sway the expert.
            if source := shown or (Shown(item) if item else None):
                placed |= {*source.fields, item or source.field}
                if (values := _values(judgement, tasks, source)) != columns.get(side):
                    columns[f"{side} for {question.name}" if side in columns else side] = values
    return columns, placed


def _names_authors(judgement: Judgement, task: Id) -> bool:
    """Whether an id, such as "7: gpt vs llama", names the authors of the two sides, which the sheet leaves out."""
    for question in judgement.questions:
        policy = judgement.policy.question(question.name)
        names = [as_text(judgement.data[task].get(item)) for item in (policy.left_item, policy.right_item) if item]
        if question.left and names and all(name and name in str(task) for name in names):
            return True
    return False


def _content(judgement: Judgement, fields: list[str]) -> list[str]:
    known = [field for field in content_fields(judgement.questions, fields) if not _holds_answers(judgement, field)]
    if len(lists := _holding(judgement, fields, lambda value: is_item_list(_unpacked(value)))) == 1:
        known += lists
    if not known and len(links := _holding(judgement, fields, is_address)) == 1:
        known = links
    proposed = "label" in fields and any({*_classes(each)} == _ON_A_PROPOSAL for each in judgement.questions)
    return [*known, "label"] if proposed else known


def _holding(judgement: Judgement, fields: list[str], wanted: Callable[[Any], bool]) -> list[str]:
    return [field for field in fields if all(wanted(row.get(field)) for row in judgement.data.values())]


def _unpacked(value: Any) -> Any:
    """A table holds a list of items as JSON. Any other text stays as it is."""
    return found if isinstance(value, str) and is_item_list(found := decoded(value)) else value


def _holds_answers(judgement: Judgement, field: str) -> bool:
    """A field with a name such as `subject` may still be what is asked."""
    if any(plain(field) == plain(each.name) for each in judgement.questions):
        return True
    values = {fold(as_text(row.get(field))) for row in judgement.data.values()} - {""}
    return any(values and values <= {*map(fold, _classes(question))} for question in judgement.questions)


def _classes(question: Question) -> tuple[str, ...]:
    return kinds.of(question).view.classes(question)


def _allowed(judgement: Judgement, question: Question, drawn: Collection[Id]) -> str:
    classes = _classes(question)
    unsure = next((word for word in CANNOT_TELL if word not in map(fold, classes)), "nothing")
    return f"{_options(judgement, question, drawn)[:LONGEST]} (or {unsure} if you cannot tell)"


def _options(judgement: Judgement, question: Question, drawn: Collection[Id]) -> str:
    """Answers that cannot be listed are shown by example, from other tasks if there are any."""
    if classes := _classes(question):
        return " | ".join(classes)
    answers = judgement.answers
    answers = answers[(answers["question"] == question.name) & (answers["reason"] == "")]
    others = answers[~answers["task"].isin(drawn)]
    common = (others if len(others) else answers)["answer"].value_counts().index[:EXAMPLES]
    common = common[: max(1, int((common.str.len().to_series().cumsum() <= EXAMPLE_CHARACTERS).sum()))]
    made_of = f"from {' | '.join(question.choices)}, " if question.choices else ""
    return f"{made_of}such as {' | '.join(sorted(common, key=lambda answer: (len(answer), answer)))}"
