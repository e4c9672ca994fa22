"""Read models' answers to prompts, for an evaluation. docs/evaluating.md states the same limits."""

from collections.abc import Iterator
from typing import Any

import msgspec
import pandas as pd

from crowdjury.errors import UserError
from crowdjury.importers.formats import parse
from crowdjury.kinds.comparison.leaderboard import MOST_MODELS
from crowdjury.kinds.comparison.preferences import text_or_chat
from crowdjury.model.evaluation import Chat, Content, Prompt, models_of
from crowdjury.model.fields import item_name
from crowdjury.sheets.limits import MAX_ANSWER_BYTES, MAX_ANSWER_CHARACTERS, MAX_ANSWERS
from crowdjury.sheets.options import InputOptions
from crowdjury.sheets.sheet import Sheet, as_text, from_json, listing
from crowdjury.sheets.spelling import join_spellings

LONGEST_NAME = 200
# Each column's names, in `plain` form. The first that the table has decides, but see `_answer_column`.
COLUMNS = {
    "prompt": ("prompt", "messages", "instruction", "question"),
    "model": ("model", "modelname", "modelid", "generator"),
    "answer": ("answer", "response", "completion", "output"),
    "category": ("category", "topic"),
}


def read_answers(where: str, content: bytes, known: list[Prompt], encoding: str | None = None) -> list[Prompt]:
    """The `known` prompts, with the file's answers added. An answer that is known already must be the same."""
    sheet, *others = parse(
        where, content, InputOptions(encoding=encoding), (name for names in COLUMNS.values() for name in names)
    )
    if others or not isinstance(sheet, Sheet):
        raise UserError(f"{where} must be one table, with a row for each answer: prompt, model and answer.")
    rows = list(_rows(sheet, {each.category for each in known}))
    prompt_chats, answer_chats = (any(isinstance(row[at], list) for row in rows) for at in (1, 3))
    if known:
        had = isinstance(known[0].content, list), isinstance(next(iter(known[0].answers.values())), list)
        if prompt_chats > had[0] or answer_chats > had[1]:
            sheet.fail("it has chats where this project's form shows plain text. Start a new evaluation with it.")
        prompt_chats, answer_chats = had

    prompts = {item_name(each.content): msgspec.structs.replace(each, answers=dict(each.answers)) for each in known}
    for row, asked, model, answered, category in rows:
        asked = _as_chat(asked, "user") if prompt_chats else asked
        answered = _as_chat(answered, "assistant") if answer_chats else answered
        prompt = prompts.setdefault(key := item_name(asked), Prompt(asked, category, {}))
        if category and prompt.category not in ("", category):
            sheet.fail(f"its prompt is in two categories: {listing([prompt.category, category])}. Keep one.", row)
        if prompt.answers.setdefault(model, answered) != answered:
            sheet.fail(
                f"{listing([model])} has another answer to this prompt already. Keep one answer for each model and "
                "prompt, and give a new version of a model a new name.",
                row,
            )
        prompts[key] = msgspec.structs.replace(prompt, category=prompt.category or category)
    _check(sheet, found := list(prompts.values()))
    return found


def _rows(sheet: Sheet, known_categories: set[str]) -> Iterator[tuple[int, Content, str, Content, str]]:
    """Each row's number, prompt, model, answer and category."""
    columns = {role: next(filter(None, map(sheet.column, names)), "") for role, names in COLUMNS.items()}
    if missing := [role for role in ("prompt", "model", "answer") if not columns[role]]:
        sheet.fail(
            f"there is no {' and no '.join(missing)} column among {listing(sheet.cells)}. It needs a row for each "
            "answer, with the columns prompt, model and answer, and optionally category."
        )
    if not 0 < len(sheet.cells) <= MAX_ANSWERS:
        sheet.fail(f"it has {len(sheet.cells):,} answers, and must have from 1 to {MAX_ANSWERS:,}.")
    columns["answer"] = _answer_column(sheet, sheet.filled(columns["prompt"], "prompt"))
    if twice := [column for column in columns.values() if column in sheet.twice]:
        sheet.fail(f"two columns are named {twice[0]!r}. Rename or remove one.")
    models = sheet.filled(columns["model"], "model")
    categories = sheet.text(columns["category"]) if columns["category"] else pd.Series("", models.index)
    categories = join_spellings(categories, "category", sheet.notes, known_categories)
    prompts, answers = (sheet.cells[columns[role]] for role in ("prompt", "answer"))
    for row, prompt, model, answer, category in zip(
        sheet.cells.index, prompts, models, answers, categories, strict=True
    ):
        if max(len(model), len(category)) > LONGEST_NAME:
            sheet.fail(f"a model's name or a category is over the limit of {LONGEST_NAME} characters.", row)
        yield row, _content(sheet, row, prompt), model, _content(sheet, row, answer), category


def _answer_column(sheet: Sheet, prompts: pd.Series) -> str:
    """A benchmark's `answer` is often the reference, the same for every model, beside each model's `response`."""
    found = [*filter(None, map(sheet.column, COLUMNS["answer"]))]
    if found[1:] and len(differing := sheet.varying(found, prompts)) == 1:
        found = differing
    if found[1:]:
        sheet.fail(f"any of {listing(found)} could hold the models' answers. Rename or remove the others.")
    return found[0]


def _content(sheet: Sheet, row: int, cell: Any) -> Content:
    """A list of turns is a chat. Any other list or object is text: a model may well answer in JSON."""
    text = as_text(cell)
    if len(text) > MAX_ANSWER_CHARACTERS:
        sheet.fail(f"a prompt or an answer is over the limit of {MAX_ANSWER_CHARACTERS:,} characters.", row)
    if "\0" in text:
        sheet.fail("it holds a NUL character, which Label Studio cannot store. Remove it.", row)
    if isinstance(turns := text_or_chat(from_json(cell)), str):
        return text
    if not all(isinstance(value, str) for turn in turns for value in turn.values()):
        sheet.fail("each turn of a chat must have a role and a content that are both text.", row)
    return turns


def _as_chat(content: Content, role: str) -> Chat:
    return content if isinstance(content, list) else [{"role": role, "content": content}]


def _check(sheet: Sheet, prompts: list[Prompt]) -> None:
    models = models_of(prompts)
    if not 2 <= len(models) <= MOST_MODELS:
        sheet.fail(f"an evaluation compares from 2 to {MOST_MODELS} models, and these are {listing(models, 5)}.")
    if sum(len(each.answers) for each in prompts) > MAX_ANSWERS or len(msgspec.json.encode(prompts)) > MAX_ANSWER_BYTES:
        sheet.fail(f"an evaluation holds at most {MAX_ANSWERS:,} answers and {MAX_ANSWER_BYTES:,} bytes in all.")
    compared = [each.answers.values() for each in prompts if len(each.answers) > 1]
    if compared and all(len(set(map(item_name, answers))) == 1 for answers in compared):
        sheet.fail("the models' answers are the same on every prompt. Name the column of their own texts answer.")
    spellings: dict[str, str] = {}
    for model in models:
        if (first := spellings.setdefault(model.casefold(), model)) != model:
            sheet.fail(f"the models {listing([first, model])} differ only in letter case. Spell each model one way.")
    groups, linked = {frozenset(each.answers) for each in prompts}, {models[0]}
    while joining := {group for group in groups if group & linked}:
        groups, linked = groups - joining, linked.union(*joining)
    if apart := [model for model in models if model not in linked]:
        sheet.fail(
            f"no prompt was answered both by {listing(apart, 5)} and by {listing(sorted(linked), 5)}, so they cannot "
            "be compared. A prompt must have the same text for every model."
        )
