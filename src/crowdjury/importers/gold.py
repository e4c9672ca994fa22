"""Read known answers: gold for the engines, or the truth that verdicts are scored against."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from crowdjury.importers.formats import Export, load
from crowdjury.importers.keys import identity, task_keys
from crowdjury.importers.options import InputOptions
from crowdjury.importers.platforms import Platform, as_votes, gold_columns, recognise
from crowdjury.importers.sheet import Sheet, listing
from crowdjury.importers.source import answer_table
from crowdjury.importers.spelling import fold
from crowdjury.importers.studio_json import read_export
from crowdjury.importers.studio_rows import is_export, read_rows
from crowdjury.importers.winners import read_sides
from crowdjury.kinds.choices import classes
from crowdjury.kinds.comparison.layout import Layout, is_comparison, lay_out
from crowdjury.model.ballots import GOLD_WORKER, Ballots
from crowdjury.model.fields import as_cell, plain
from crowdjury.model.policy import Policy
from crowdjury.model.questions import Question
from crowdjury.model.tasks import Id

TRUTH_COLUMNS = ["task", "question", "verdict"]


def read_truth(
    path: Path, ballots: Ballots, policy: Policy, options: InputOptions
) -> tuple[pd.DataFrame, tuple[str, ...]]:
    """TRUTH_COLUMNS for the tasks of `ballots` that the file knows, and notes for the user.

    `verdict` is what `Judgement.tasks` would have: a class, or left, right or tie. The file is a table of task and
    label or winner; of left, right and winner; of item and score; or a Label Studio export.
    """
    content = load(path, replace(options, sheet=None), [question.name for question in ballots.form.questions])
    platform = recognise(content.where, content.cells) if isinstance(content, Sheet) else None
    if isinstance(content, Sheet) and platform and platform.gold:
        sheet, options = _platform_gold(content, platform, ballots, options), InputOptions()
    elif isinstance(content, Sheet) and not is_export(content):
        # Column flags are for the votes. They hold here too where this file has such a column.
        own = [entry for entry in options.columns if content.column(entry.partition("=")[2])]
        sided = bool(options.left and content.column(options.left))
        options = replace(options, columns=own) if sided else replace(options, columns=own, left=None, right=None)
        sheet = content
    else:
        sheet, options = _expert_export(content, ballots, options), InputOptions()

    notes: list[str] = []
    found = [_question_truth(sheet, question, ballots, policy, options, notes) for question in ballots.form.questions]
    tables = [table for table in found if table is not None and len(table)]
    if not tables:
        sheet.fail(
            "it has no answer for any task of the votes. "
            f"Their tasks are {listing(ballots.data, 3)}, and their questions {listing(_names(ballots))}."
        )
    truth = pd.concat(tables).drop_duplicates()
    if (twice := truth.duplicated(["task", "question"]).to_numpy()).any():
        task = truth["task"].iloc[twice.argmax()]
        sheet.fail(f"task {listing([task])} has another answer in an earlier row. Keep one.", truth.index[twice][0])
    return truth.reset_index(drop=True), tuple(dict.fromkeys(notes))


def add_gold(ballots: Ballots, policy: Policy, options: InputOptions, path: Path) -> tuple[Ballots, Policy]:
    """Gold enters as the answers of one more expert, who has the last word."""
    truth, notes = read_truth(path, ballots, policy, options)
    answer = truth["verdict"].copy()
    for question in ballots.form.questions:
        if question.type == "choices" and (sides := policy.question(question.name).sides):
            rows = truth["question"] == question.name
            answer[rows] = answer[rows].map({side: choice for choice, side in reversed(sides.items())}).fillna("tie")
    last = int(ballots.answers["annotation"].max()) if len(ballots.answers) else 0
    gold = answer_table(
        truth.index,
        task=truth["task"],
        worker=GOLD_WORKER,
        annotation=last + 1 + pd.factorize(truth["task"])[0],
        question=truth["question"],
        answer=answer,
        reason="",
        **({"mirrored": False} if "mirrored" in ballots.answers else {}),
    )
    answers = pd.concat([ballots.answers, gold], ignore_index=True)
    policy = policy.model_copy(update={"experts": (*policy.experts, GOLD_WORKER)})
    return replace(ballots, answers=answers, notes=(*ballots.notes, *notes)), policy


def _names(ballots: Ballots) -> list[str]:
    return [question.name for question in ballots.form.questions]


def _platform_gold(sheet: Sheet, platform: Platform, ballots: Ballots, options: InputOptions) -> Sheet:
    """The known answers that a platform saves beside the votes, as a table with a column for each question."""
    sheet, options, _ = as_votes(sheet, platform, options)
    answers = [sheet.given(name) for name in (*options.named("label"), *options.named("winner"))]
    known = gold_columns(sheet, platform, answers)
    if not known:
        sheet.fail(f"it is {platform.name}, and holds no known answers. Give a table of task and label.")
    columns = {"task": sheet.text(sheet.given(options.key) if options.key else sheet.need("task", options))}
    columns |= {
        name if answers[1:] else _names(ballots)[0]: sheet.text(twin)
        for name, twin in known.items()
        if ballots.form.questions
    }
    # Where several answers are accepted, none of them is the truth.
    return replace(sheet, cells=pd.DataFrame(columns, dtype=object).replace(r"(?s).*\n.*", "", regex=True))


def _expert_export(content: Sheet | Export, ballots: Ballots, options: InputOptions) -> Sheet:
    """Each task's last answer in an export, as a table with a column for each question."""
    if isinstance(content, Sheet):
        source = read_rows(content, ballots.form, options)
    else:
        source = read_export(content, ballots.form, lambda *_: None)
    answers = source.ballots.answers.sort_values("annotation")
    answers = answers[answers["reason"] == ""].drop_duplicates(["task", "question"], keep="last")
    keys = task_keys(source, options.key)
    columns = {"task": [str(keys[task]) for task in answers["task"]], "question": answers["question"].tolist()}
    rows = pd.RangeIndex(1, len(answers) + 1)
    cells = pd.DataFrame(columns | {"label": answers["answer"].tolist()}, index=rows, dtype=object)
    return Sheet(source.where, cells, unit="answer")


def _question_truth(
    sheet: Sheet, question: Question, ballots: Ballots, policy: Policy, options: InputOptions, notes: list[str]
) -> pd.DataFrame | None:
    own = policy.question(question.name)
    layout = lay_out(question, own, ballots.data) if is_comparison(question, own) else None
    asked, column = sheet.column("question"), sheet.column(question.name)
    if asked and sheet.text(asked).isin(_names(ballots)).any():
        sheet = sheet.rows(sheet.text(asked) == question.name)
    elif len(ballots.form.questions) > 1 and not column:
        if not any(map(sheet.column, _names(ballots))):
            sheet.fail(f"the votes answer {listing(_names(ballots))}. Name each column of answers after its question.")
        return None
    task = (options.key and sheet.column(options.key)) or sheet.find("task", options)
    if layout and not (column or sheet.find("winner", options)) and sheet.find("score", options):
        return _from_scores(sheet, question, layout, options, notes)
    role = "winner" if layout else "label"
    if options.named(role) or not column or plain(column) == role:
        column = (not options.named(role) and _truth_column(sheet, options)) or sheet.need(role, options)

    if layout and (not task or (sheet.find("left", options) and sheet.find("right", options))):
        verdicts = _from_pairs(sheet, column, task, layout, ballots, options, notes)
    else:
        sheet = sheet.rows(sheet.text(column) != "")
        tasks = _known_tasks(sheet, task or sheet.need("task", options), ballots, notes)
        sheet, tasks = sheet.rows(tasks.notna()), tasks.dropna()
        if layout:
            sides = layout.sides.reindex(tasks).fillna("").set_axis(tasks.index)
            mapped = sheet.text(column).map(lambda text: _by_fold(own.sides).get(fold(text), text))
            sheet = replace(sheet, cells=sheet.cells.assign(**{column: mapped}))
            values = read_sides(sheet, column, sides["left"], sides["right"], ("", ""))
        else:
            values = _classes(sheet, column, question, ballots, policy, notes)
        verdicts = pd.DataFrame({"task": tasks, "verdict": values}, dtype=object)
    return verdicts.assign(question=question.name)[TRUTH_COLUMNS].astype(object)


def _truth_column(sheet: Sheet, options: InputOptions) -> str | None:
    """Our own tasks.csv has a `gold` column of true and false beside its labels."""
    return None if sheet.column("confidence") else sheet.find("truth", options)


def _by_fold(mapping: Mapping[str, str]) -> dict[str, str]:
    return {fold(key): value for key, value in mapping.items()}


def _known_tasks(sheet: Sheet, column: str, ballots: Ballots, notes: list[str]) -> pd.Series:
    """Each row's task in `ballots`, or None. An id may come as our own tables write it."""
    known: dict[str, Id] = {as_cell(task): task for task in ballots.data} | {str(task): task for task in ballots.data}
    names = sheet.filled(column, "task")
    found = [known.get(name, known.get(identity(name).removesuffix(".0"))) for name in names]
    tasks = pd.Series(found, names.index, object)
    _note_unknown(sheet, names[tasks.isna()].tolist(), "tasks", notes)
    return tasks


def _note_unknown(sheet: Sheet, unknown: list[Any], what: str, notes: list[str]) -> None:
    if unknown:
        notes.append(f"{sheet.where} has {what} that the votes lack, which were left out: {listing(unknown, 3)}.")


def _classes(
    sheet: Sheet, column: str, question: Question, ballots: Ballots, policy: Policy, notes: list[str]
) -> pd.Series:
    own, answers = policy.question(question.name), ballots.answers
    voted = answers.loc[(answers["question"] == question.name) & (answers["reason"] == ""), "answer"].unique()
    known = classes(question, own) or sorted({own.label_map.get(label, label) for label in voted})
    spellings = {fold(as_cell(label)): label for label in known} | {fold(label): label for label in known}
    spellings |= _by_fold(own.label_map)
    text = sheet.text(column)
    unknown = text[[label not in known and fold(label) not in spellings for label in text]]
    # A class that nobody chose may be real. If most of the file is like that, it has other names for the classes.
    if len(unknown) and known and (question.choices or len(unknown) * 2 >= len(text)):
        sheet.fail(
            f"the label {listing(unknown.iloc[:1])} is none of {listing(known)}. Mend it, or join it to one of them "
            f"with label_map under [defaults.questions.{question.name}] in the config file.",
            unknown.index[0],
        )
    if len(unknown):
        notes.append(f"{sheet.where} has labels that no annotator chose: {listing(unknown.unique(), 3)}.")
    labels = [label if label in known else spellings.setdefault(fold(label), label) for label in text]
    return pd.Series(labels, text.index, object)


def _from_pairs(
    sheet: Sheet,
    column: str,
    task: str | None,
    layout: Layout,
    ballots: Ballots,
    options: InputOptions,
    notes: list[str],
) -> pd.DataFrame:
    """A row speaks for its task; without one, for every task that shows its two items, on either side."""
    titles = sheet.need("left", options), sheet.need("right", options)
    left, right = (sheet.filled(title, "item") for title in titles)
    rows = pd.DataFrame({"left": left, "right": right, "verdict": read_sides(sheet, column, left, right, titles)})
    if task:
        rows["task"] = _known_tasks(sheet, task, ballots, notes)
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
    _note_unknown(sheet, list(zip(lost["left"], lost["right"], strict=True)), "pairs", notes)
    return found.set_index("row")[["task", "verdict"]]


def _from_scores(
    sheet: Sheet, question: Question, layout: Layout, options: InputOptions, notes: list[str]
) -> pd.DataFrame:
    """The higher score wins, or the lower rank. Equal scores say nothing about a pair."""
    column, items = sheet.need("score", options), sheet.filled(sheet.need("item", options), "item")
    scores = pd.to_numeric(sheet.text(column), errors="coerce") * (-1 if plain(column) == "rank" else 1)
    if scores.isna().any():
        sheet.fail(f"the {column} is not a number such as 1234.5.", scores.isna().idxmax())
    if items.duplicated().any():
        sheet.fail("an earlier row has this item too. Keep one.", items.duplicated().idxmax())
    compared = {*layout.sides["left"], *layout.sides["right"]}
    _note_unknown(sheet, [item for item in items if item not in compared], "items", notes)
    by_item = scores.set_axis(items)
    lead = layout.sides["left"].map(by_item).astype(float) - layout.sides["right"].map(by_item).astype(float)
    lead = lead[lead.notna() & (lead != 0)]
    columns = {"task": lead.index, "question": question.name, "verdict": np.where(lead > 0, "left", "right")}
    return pd.DataFrame(columns, dtype=object)
