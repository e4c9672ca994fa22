"""Read a long table of comparisons, with crowd-kit's or Chatbot Arena's columns."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from crowdjury.importers.options import InputOptions
from crowdjury.importers.sheet import Sheet, listing
from crowdjury.importers.sides import authors_of, is_number
from crowdjury.importers.source import Source, answer_table, lead_times, voters
from crowdjury.importers.spelling import join_ids, lookalikes
from crowdjury.importers.vote_table import question_name, task_column
from crowdjury.importers.winners import one_hot_columns, read_one_hot, read_sides
from crowdjury.kinds.comparison.layout import is_comparison
from crowdjury.model.ballots import EMPTY, Ballots
from crowdjury.model.fields import plain, twin_fields
from crowdjury.model.policy import Policy
from crowdjury.model.questions import Form, Question, Shown


def side_columns(sheet: Sheet, form: Form | None, policy: Policy, options: InputOptions) -> tuple[str, str] | None:
    """The columns of the two items, or None for a table of labels."""
    if options.named("label") and not options.named("left"):
        return None
    left, right = sheet.find("left", options), sheet.find("right", options)
    if left and right:
        return left, right
    if options.named("left") == [""] or options.named("right") == [""]:
        return None
    if (question := _configured(form, policy)) and question.left and question.right:
        return sheet.given(question.left.field), sheet.given(question.right.field)
    if sheet.column("winner") or options.named("winner") or options.named("left") or options.named("right"):
        if not left and not right and len(twins := twin_fields(sheet.cells)) == 1:
            return twins[0]
        sheet.fail(f"which of {listing(sheet.cells)} are the two sides? Name them with --left FIELD --right FIELD.")
    if (sheet.column("preference") or sheet.column("preferred")) and not sheet.find("label", options):
        twins = twin_fields(sheet.cells)
        return twins[0] if len(twins) == 1 else None
    return None


def read_pairs(
    sheet: Sheet, sides: tuple[str, str], form: Form | None, policy: Policy, options: InputOptions, author: str | None
) -> Source:
    arena = plain(sides[0]) in ("modela", "model1")
    known = _configured(form, policy)
    task = task_column(sheet, options)
    optional = author or arena or options.named("worker")
    worker = sheet.find("worker", options) if optional else sheet.need("worker", options)
    group, prompt = (sheet.find(role, options, (*sides, task)) for role in ("group", "prompt"))
    one_hot = {} if sheet.column("winner") or options.named("winner") else one_hot_columns(sheet)
    winner = "" if one_hot else _winner_column(sheet, known, options, taken=(*sides, task, worker))
    name = known.name if known else question_name(winner, "winner", policy)

    sheet, notes = sheet.without_remarks()
    if worker and winner:  # a pair that nobody has voted on yet
        sheet = sheet.rows((sheet.text(worker) != "") | (sheet.text(winner) != ""))
    items = join_ids(pd.concat([sheet.filled(column, "item") for column in sides]))
    left, right = items.iloc[: len(sheet.cells)], items.iloc[len(sheet.cells) :]
    cleaned = {sides[0]: left, sides[1]: right} | {column: sheet.text(column) for column in (group,) if column}
    sheet = replace(sheet, cells=sheet.cells.assign(**cleaned))
    within = [column for column in (group, prompt) if column]
    tasks = _tasks(sheet, task, sides, within, arena, author)
    workers, joined = voters(sheet, worker, tasks, author)
    seconds, untimed = lead_times(sheet)
    notes += [*joined, *untimed, *lookalikes(items.unique(), "items")]

    # A task has the sides of its first row, or if it is named after its items, the order of its name.
    mirrored = left != left.groupby(pd.factorize(tasks)[0]).transform("first") if task or arena else left > right
    chooses = bool(policy.question(name).sides) and not one_hot
    if chooses:
        answer = sheet.text(winner)
    else:
        answer = read_one_hot(sheet, one_hot) if one_hot else read_sides(sheet, winner, left, right, sides)
        if not one_hot and (blank := int((sheet.text(winner) == "").sum())):
            notes.append(
                f"{sheet.where}: {winner!r} is empty in {blank:,} of {len(answer):,} rows, which counts as a tie. "
                "Remove any row that was not answered."
            )
    answers = answer_table(
        sheet.cells.index,
        task=tasks,
        worker=workers,
        question=name,
        answer=answer,
        reason=np.where(answer == "", EMPTY, "").astype(object),
        seconds=seconds,
        mirrored=mirrored,
    )

    upright, used = _turned(sheet, sides, mirrored), (task, worker, winner, *one_hot.values())
    others = [
        column
        for column in sheet.cells
        if column in (*sides, *within) or (column not in used and column in sheet.named())
    ]
    varying = set(upright.varying(set(others) - {*sides}, tasks)) - {*within}
    data = upright.task_data([column for column in others if column not in varying], tasks)

    if prompt and not arena and _recur_across(items, sheet.text(prompt)):
        # Under a prompt's number, items that come back are the models that answered it.
        arena = all(map(is_number, sheet.text(prompt).unique())) and not options.named("prompt")
        if not arena and not group and not authors_of(sides, data):
            notes.append(
                f"The same items meet under several prompts, and are ranked within each {prompt!r}. If they are "
                "models, pass --column prompt= with no name for one leaderboard."
            )
    shown = authors_of(sides, data, surely=arena)
    question = replace(
        known or Question(name, "comparison", "pairwise"),
        kind="comparison",
        type="choices" if chooses else "pairwise",
        left=Shown(shown[0]) if shown else None if arena else Shown(sides[0]),
        right=Shown(shown[1]) if shown else None if arena else Shown(sides[1]),
        context=known.context
        if known and known.context and not options.named("prompt")
        else (Shown(prompt),)
        if prompt
        else (),
    )
    settings: dict[str, Any] = {"group": group} if group else {}
    if shown or arena or not prompt:  # answers to a prompt are ranked only if they recur
        settings |= {"left_item": sides[0], "right_item": sides[1]}
    if shown or arena:
        settings["per_task"] = True
    every_row = not (task or prompt or arena or shown)
    ballots = Ballots(
        Form((question,)),
        data,
        answers.reset_index(drop=True),
        notes=tuple(notes),
        repeats_count=every_row,
        anonymous=not worker and not workers.eq(author).all(),
    )
    return Source(sheet.where, ballots, from_studio=False, settings={name: settings})


def _recur_across(items: pd.Series, prompts: pd.Series) -> bool:
    """Whether most items stand under more than one prompt. `items` has both sides of each row."""
    under = pd.DataFrame({"item": items, "prompt": prompts.loc[items.index].to_numpy()}).drop_duplicates()
    return bool(under["item"].value_counts().gt(1).mean() > 0.5)


def _configured(form: Form | None, policy: Policy) -> Question | None:
    questions = form.questions if form else ()
    return next((each for each in questions if is_comparison(each, policy.question(each.name))), None)


def _winner_column(sheet: Sheet, known: Question | None, options: InputOptions, taken: tuple[str | None, ...]) -> str:
    if not options.named("winner"):
        if any(options.named("label")):
            return sheet.given(options.named("label")[0])
        if known and (column := sheet.column(known.name)):
            return column
    return sheet.need("winner", options, taken)


def _tasks(
    sheet: Sheet, task: str | None, sides: tuple[str, str], within: list[str], arena: bool, author: str | None
) -> pd.Series:
    """Each row's task. Rows that show one pair, on either side, can share it."""
    left, right = (sheet.cells[column] for column in sides)
    pairs = pd.Series([_pair_name(*pair) for pair in zip(left, right, strict=True)], left.index, object)
    if task is None and arena:  # every battle had its own prompt
        return pd.Series([f"{author}:{row}" if author else str(row) for row in left.index], left.index, object)
    if task is None:
        for column in reversed(within):
            pairs = sheet.text(column).map(_escaped).astype(object) + ": " + pairs
        return pairs
    tasks = join_ids(sheet.filled(task, "task"))
    if arena and (turn := sheet.column("turn")) and sheet.varying([turn], tasks):
        tasks = tasks + "." + sheet.text(turn)
    clash = pairs != pairs.groupby(pd.factorize(tasks)[0]).transform("first")
    if clash.any() and not arena:
        sheet.fail(
            f"task {listing([tasks[clash.idxmax()]])} compared other items in an earlier row. If {task!r} is a set of "
            f"items to rank, pass --column group={task}; to ignore it, pass --column task= with no name.",
            clash.idxmax(),
        )
    # MT-Bench puts each question to many pairs of models.
    return tasks + ": " + pairs if clash.any() else tasks


def _turned(sheet: Sheet, sides: tuple[str, str], mirrored: pd.Series) -> Sheet:
    """The table with every side's column changed over in the mirrored rows."""
    cells = sheet.cells
    turned: dict[str, pd.Series] = {}
    for left, right in [*twin_fields(cells), sides]:
        turned |= {left: cells[left].mask(mirrored, cells[right]), right: cells[right].mask(mirrored, cells[left])}
    return replace(sheet, cells=cells.assign(**turned))


def _pair_name(left: str, right: str) -> str:
    return f"{_escaped(min(left, right))} vs {_escaped(max(left, right))}"


def _escaped(name: str) -> str:
    """No two pairs may get one name."""
    return repr(name) if "vs" in name.split(" ") or ": " in name or name[:1] in "'\"" else name
