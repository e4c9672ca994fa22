"""Read a long table of comparisons, with crowd-kit's or Chatbot Arena's columns."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from crowdjury import kinds
from crowdjury.kinds.comparison.about_answers import length_fields
from crowdjury.kinds.comparison.side_fields import authors_of
from crowdjury.kinds.comparison.winners import one_hot_columns, read_one_hot, read_sides
from crowdjury.model.ballots import EMPTY, Ballots
from crowdjury.model.fields import Data, names_a_prompt, plain, twin_fields
from crowdjury.model.policy import Policy
from crowdjury.model.questions import Form, Question, Shown
from crowdjury.sheets.known import Known
from crowdjury.sheets.options import InputOptions
from crowdjury.sheets.sheet import Sheet, fields_of, is_number, listing, unlike_first
from crowdjury.sheets.source import Source, answer_table, other_answers, voters
from crowdjury.sheets.spelling import join_ids, lookalikes
from crowdjury.sheets.times import lead_times, stamps

_REASONS = {"reason", "reasons", "rationale", "explanation", "justification"}


def _side_columns(sheet: Sheet, known: Question | None, options: InputOptions) -> tuple[str, str] | None:
    """The columns of the two items, or None for a table of labels."""
    if options.named("label") and not options.named("left"):
        return None
    left, right = sheet.find("left", options), sheet.find("right", options)
    if left and right:
        return left, right
    if options.named("left") == [""] or options.named("right") == [""]:
        return None
    if known and known.left and known.right:
        return sheet.given(known.left.field), sheet.given(known.right.field)
    if sheet.column("winner") or options.named("winner") or options.named("left") or options.named("right"):
        if not left and not right and len(twins := twin_fields(sheet.cells)) == 1:
            return twins[0]
        sheet.fail(f"which of {listing(sheet.cells)} are the two sides? Name them with --left FIELD --right FIELD.")
    if (sheet.column("preference") or sheet.column("preferred")) and not sheet.find("label", options):
        twins = twin_fields(sheet.cells)
        return twins[0] if len(twins) == 1 else None
    return None


def read_pairs(
    sheet: Sheet, form: Form | None, policy: Policy, options: InputOptions, author: str | None
) -> Source | None:
    configured = (kinds.under_policy(each, policy.question(each.name)) for each in (form.questions if form else ()))
    known = next((question for question in configured if question.kind == "comparison"), None)
    if not (sides := _side_columns(sheet, known, options)):
        return None
    arena = plain(sides[0]) in ("modela", "model1")  # the items are models, and each row has its own prompt
    task = sheet.find("task", options)
    optional = author or arena or options.named("worker")
    worker = sheet.find("worker", options) if optional else sheet.need("worker", options)
    group, prompt = (sheet.find(role, options, (*sides, task)) for role in ("group", "prompt"))
    one_hot = {} if sheet.column("winner") or options.named("winner") else one_hot_columns(sheet)
    winner = "" if one_hot else _winner_column(sheet, known, options, taken=(*sides, task, worker))
    name = known.name if known else winner if winner in policy.questions else "winner"

    sheet = sheet.without_remarks()
    if worker and winner:  # a pair that nobody has voted on yet
        sheet = sheet.rows((sheet.text(worker) != "") | (sheet.text(winner) != ""))
    items = join_ids(pd.concat(_items(sheet, sides, may_be_blank=bool(prompt) and not arena)))
    left, right = items.iloc[: len(sheet.cells)], items.iloc[len(sheet.cells) :]
    cleaned = {sides[0]: left, sides[1]: right} | {column: sheet.text(column) for column in (group,) if column}
    sheet = sheet.with_columns(cleaned)
    within = [column for column in (group, prompt) if column]
    tasks = _tasks(sheet, task, sides, within, arena, author)
    workers, seconds = voters(sheet, worker, tasks, author), lead_times(sheet, options, tasks)
    sheet.notes.extend(lookalikes(items.unique(), "items"))

    # A task's own left item is that of its first row. If the task is named "x vs y", it is x.
    mirrored = unlike_first(left, tasks) if task or arena else left > right
    chooses = bool(policy.question(name).sides) and not one_hot
    if one_hot:
        answer = read_one_hot(sheet, one_hot)
    else:
        answer = sheet.text(winner) if chooses else read_sides(sheet, winner, left, right, sides)
    if not (one_hot or chooses) and (blank := int((sheet.text(winner) == "").sum())):
        sheet.notes.append(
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
        stamp=stamps(sheet, options, tasks),
        mirrored=mirrored,
        others=other_answers(sheet, {column: column for column in sheet.named() if plain(column) in _REASONS}),
    )
    if task and not prompt and tasks.nunique() > sheet.text(task).nunique() and not sheet.column("prompt_id"):
        sheet = sheet.with_columns({"prompt_id": sheet.text(task)})  # one id for several tasks names their prompt

    upright, used = _turned(sheet, sides, mirrored), (task, worker, winner, *one_hot.values())
    varying = upright.varying(set(sheet.named()) - {*used, *sides, *within}, tasks)
    kept = {*sides, *within} | set(sheet.named()) - {*used, *varying}
    data = upright.task_data([column for column in sheet.cells if column in kept], tasks)

    if prompt and not arena and _recur_across(items, sheet.text(prompt)):
        # Items that recur are taken for models if their answers have lengths, or if the prompts are only numbers.
        numbered = all(map(is_number, sheet.text(prompt).unique())) and not options.named("prompt")
        arena = numbered or bool(length_fields(sheet.named()))
        if not arena and not group and not authors_of(sides, data):
            sheet.notes.append(
                f"The same items meet under several prompts, and are ranked within each {prompt!r}. If they are "
                "models, pass --column prompt= with no name for one leaderboard."
            )
    shown = authors_of(sides, data, surely=arena)
    on_left, on_right = (None, None) if arena and not shown else map(Shown, shown or sides)
    question = replace(known or Question(name, "comparison", ""), type="choices" if chooses else "pairwise")
    if options.named("prompt") or not question.context:
        question = replace(question, context=(Shown(prompt),) if prompt else ())
    settings: dict[str, Any] = {"group": group} if group else {}
    if shown or arena or not prompt:  # answers to a prompt are ranked only if they recur
        settings |= {"left_item": sides[0], "right_item": sides[1]}
    if shown or arena:
        settings["per_task"] = True
    ballots = Ballots(
        Form((replace(question, left=on_left, right=on_right),)),
        data,
        answers.reset_index(drop=True),
        notes=tuple(sheet.notes),
        repeats_count=not (task or prompt or arena or shown),
        anonymous=not worker and not workers.eq(author).all(),
    )
    return Source(sheet.where, ballots, from_studio=False, settings={name: settings})


def judged_tasks(known: Known) -> tuple[Sheet, Data]:
    """A judge narrows a leaderboard's intervals only through tasks without votes, which a table of votes lacks."""
    sheet, options, policy, data = known.sheet, known.options, known.policy, known.ballots.data
    from_table = all(isinstance(task, str) for task in data)
    if not (from_table and policy.per_task and policy.left_item and policy.right_item):
        return sheet, {}
    if not (task := sheet.find("task", options)):
        return sheet, {}
    fields = fields_of(data)
    columns = {field: sheet.column(field) for field in fields}
    left, right = sheet.find("left", options), sheet.find("right", options)
    columns |= {policy.left_item: left, policy.right_item: right}
    if left and right:  # where one id stands for several tasks, the votes' names have the turn and the pair too
        ids, pairs = sheet.text(task), map(_pair_name, sheet.text(left), sheet.text(right))
        pair = ": " + pd.Series(list(pairs), ids.index, object)
        turns = [ids + "." + sheet.text(turn) for turn in [sheet.column("turn")] if turn]
        names = max([ids, *turns, *(each + pair for each in (ids, *turns))], key=lambda each: each.isin(data).sum())
        if names is not ids:
            numbered = {} if sheet.column("prompt_id") else {"prompt_id": ids}
            sheet = sheet.with_columns({task: names, **numbered})
            columns |= {field: field for field in numbered if field in fields}
    unvoted = replace(known, sheet=replace(sheet, notes=[])).tasks(sheet).isna()
    if unvoted.all() or not unvoted.any():
        return sheet, {}
    prompt = [each.field for each in known.question.context] or [*filter(names_a_prompt, fields)]
    needed = [policy.left_item, policy.right_item, *prompt, *filter(None, [policy.group])]
    if missing := [field for field in needed if not columns.get(field)]:
        sheet.notes.append(f"{sheet.where}: tasks without votes can narrow the intervals. Add {listing(missing)}.")
        return sheet, {}
    rows = sheet.rows(unvoted)
    rows = rows.rows(~rows.text(task).duplicated())
    cells = pd.DataFrame({field: rows.cells[column] for field, column in columns.items() if column})
    return sheet, replace(rows, cells=cells).task_data(list(cells), rows.text(task))


def _items(sheet: Sheet, sides: tuple[str, str], may_be_blank: bool) -> list[pd.Series]:
    """The items on each side. A model may answer a prompt with nothing, and people may still vote on that."""
    texts = [sheet.text(column) for column in sides]
    if may_be_blank and not (texts[0].eq("") & texts[1].eq("")).any():
        return texts
    return [sheet.filled(column, "item") for column in sides]


def _recur_across(items: pd.Series, prompts: pd.Series) -> bool:
    """Whether most items stand under more than one prompt. `items` has both sides of each row."""
    under = pd.DataFrame({"item": items, "prompt": prompts.loc[items.index].to_numpy()}).drop_duplicates()
    return bool(under["item"].value_counts().gt(1).mean() > 0.5)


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
    clash = unlike_first(pairs, tasks)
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
    return sheet.with_columns(turned)


def _pair_name(left: str, right: str) -> str:
    return f"{_escaped(min(left, right))} vs {_escaped(max(left, right))}"


def _escaped(name: str) -> str:
    """No two pairs may get one name."""
    return repr(name) if "vs" in name.split(" ") or ": " in name or name[:1] in "'\"" else name
