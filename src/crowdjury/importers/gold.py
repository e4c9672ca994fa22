"""Read known answers: gold for the engines, or the truth that verdicts are scored against."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import pandas as pd

from crowdjury import kinds
from crowdjury.errors import UserError
from crowdjury.importers.candidates import columns_beside
from crowdjury.importers.formats import Export, load
from crowdjury.importers.keys import task_keys
from crowdjury.importers.platforms import as_votes, recognise
from crowdjury.importers.studio_json import read_export
from crowdjury.importers.studio_rows import is_export, read_rows
from crowdjury.model.ballots import GOLD_WORKER, Ballots
from crowdjury.model.policy import Policy, make_policy
from crowdjury.model.questions import Question
from crowdjury.sheets.known import Known
from crowdjury.sheets.options import ROLES, InputOptions
from crowdjury.sheets.sheet import Sheet, listing
from crowdjury.sheets.source import answer_table
from crowdjury.sheets.unclear import NoColumnError, UnclearError

TRUTH_COLUMNS = ["task", "question", "verdict"]


def read_truth(
    path: Path, ballots: Ballots, policy: Policy, options: InputOptions
) -> tuple[pd.DataFrame, tuple[str, ...]]:
    """TRUTH_COLUMNS for the tasks of `ballots` that the file knows, and notes for the user.

    `verdict` is what `Judgement.tasks` would have. The file is a table, or an export of Label Studio or a platform.
    """
    names = [*_names(ballots), *(each.kind for each in ballots.form.questions)]
    content = load(path, replace(options, sheet=None, columns=(*options.gold_columns,) or options.columns), names)
    platform = recognise(content.where, content.cells) if isinstance(content, Sheet) else None
    if isinstance(content, Sheet) and platform and platform.gold:
        if not (saved := as_votes(content, platform, options)[2]):
            content.fail(f"it is {platform.name}, and holds no known answers. Give a table of task and label.")
        sheet, options = saved, replace(options, columns=(), left=None, right=None, key=None)
    elif isinstance(content, Sheet) and not is_export(content):
        sheet = replace(content, flag="--gold-column")
        options = options_for(sheet, options, options.gold_columns, ROLES)
    else:
        sheet, options = _expert_export(content, ballots, options), InputOptions()

    truth, notes = read_known(sheet, ballots, policy, options)
    if truth.empty:
        sheet.fail(
            "it has no answer for any task of the votes. "
            f"Their tasks are {listing(ballots.data, 3)}, and their questions {listing(_names(ballots))}."
        )
    return truth, notes


def read_known(
    sheet: Sheet, ballots: Ballots, policy: Policy, options: InputOptions | None = None
) -> tuple[pd.DataFrame, tuple[str, ...]]:
    """As `read_truth`, from a loaded table: task, optionally question, and the answer. It may have no answer yet."""
    sheet, options = replace(sheet, notes=[]), options or InputOptions()
    tables = [question_truth(sheet, question, ballots, policy, options) for question in ballots.form.questions]
    truth = pd.concat([pd.DataFrame(columns=TRUTH_COLUMNS, dtype=object), *tables]).drop_duplicates()
    if (twice := truth.duplicated(["task", "question"]).to_numpy()).any():
        task = truth["task"].iloc[twice.argmax()]
        sheet.fail(f"task {listing([task])} has another answer in an earlier row. Keep one.", truth.index[twice][0])
    return truth.reset_index(drop=True), tuple(dict.fromkeys(sheet.notes))


def add_gold(ballots: Ballots, policy: Policy, options: InputOptions, saved: Sequence[Sheet]) -> tuple[Ballots, Policy]:
    """Gold enters as the answers of one more expert. They come last, so they outrank other experts'.

    `saved` is what a platform keeps beside its votes. The user's own file outranks that.
    """
    found = [_platform_gold(sheet, ballots, policy, options) for sheet in saved if "label=" not in options.gold_columns]
    found += [read_truth(options.gold, ballots, policy, options)] if options.gold else []
    if not found:
        return ballots, policy
    truth = pd.concat(table for table, _ in found).drop_duplicates(["task", "question"], keep="last", ignore_index=True)
    notes = dict.fromkeys(note for _, own in found for note in own)
    for question in ballots.form.questions:
        rows, tables = truth["question"] == question.name, kinds.of(question).codec.tables
        truth.loc[rows, "verdict"] = tables.as_answers(question, policy.question(question.name), truth["verdict"][rows])
    last = int(ballots.answers["annotation"].max()) if len(ballots.answers) else 0
    gold = answer_table(
        truth.index,
        task=truth["task"],
        worker=GOLD_WORKER,
        annotation=last + 1 + pd.factorize(truth["task"])[0],
        question=truth["question"],
        answer=truth["verdict"],
    )
    answers = pd.concat([ballots.answers, gold], ignore_index=True)
    policy = policy.model_copy(update={"experts": (*policy.experts, GOLD_WORKER)})
    return replace(ballots, answers=answers, notes=(*ballots.notes, *notes)), policy


def _platform_gold(
    sheet: Sheet, ballots: Ballots, policy: Policy, options: InputOptions
) -> tuple[pd.DataFrame, tuple[str, ...]]:
    without = "To judge without them, pass --gold-column label= with no name."
    try:
        truth, notes = read_known(sheet, ballots, policy, replace(options, columns=(), left=None, right=None, key=None))
    except UnclearError:
        raise
    except UserError as error:
        raise UserError(f"{error} That is among the file's own known answers. {without}") from None
    return truth, (f"{sheet.where}: its known answers count as an expert's, {len(truth):,} in all. {without}", *notes)


def _names(ballots: Ballots) -> list[str]:
    return [question.name for question in ballots.form.questions]


def options_for(sheet: Sheet, options: InputOptions, own: Sequence[str], shared: Sequence[str]) -> InputOptions:
    """The options for a file beside the votes: its `own` columns, and those of the votes that it has too.

    `shared` are the roles for which the votes' flags may hold.
    """
    told = InputOptions(columns=own)
    both = {role: [name for name in options.named(role) if name and sheet.column(name)] for role in shared}
    key = None if told.named("task") else options.key and sheet.column(options.key)
    roles = {role: told.named(role) or both.get(role, []) for role in ROLES}
    return replace(options, columns=(), left=None, right=None, key=key).with_roles(**roles)


def _expert_export(content: Sheet | Export, ballots: Ballots, options: InputOptions) -> Sheet:
    """Each task's last answer in an export, as a table with a column for each question."""
    if isinstance(content, Sheet):
        source = read_rows(content, ballots.form, make_policy({}), options)
    else:
        source = read_export(content, ballots.form, lambda *_: None, options.renamed(), make_policy({}))
    answers = source.ballots.answers.sort_values("annotation")
    answers = answers[answers["reason"] == ""].drop_duplicates(["task", "question"], keep="last")
    keys = task_keys(source, options.key)
    columns = {"task": [str(keys[task]) for task in answers["task"]], "question": answers["question"].tolist()}
    rows = pd.RangeIndex(1, len(answers) + 1)
    cells = pd.DataFrame(columns | {"label": answers["answer"].tolist()}, index=rows, dtype=object)
    return Sheet(source.where, cells, unit="answer")


def question_truth(
    sheet: Sheet, question: Question, ballots: Ballots, policy: Policy, options: InputOptions
) -> pd.DataFrame:
    """A table tells questions apart by a `question` column, or by a column of answers for each."""
    names = _names(ballots)
    asked = sheet.find("question", options)
    if asked and sheet.text(asked).isin(names).any():
        sheet = sheet.rows(sheet.text(asked) == question.name)
    elif names[1:] and not sheet.column(question.name):
        if not any(map(sheet.column, names)):
            sheet.fail(f"the votes answer {listing(names)}. Name each column of answers after its question.")
        return pd.DataFrame(columns=TRUTH_COLUMNS, dtype=object)
    known = Known(sheet, question, policy.question(question.name), ballots, options)
    try:
        found = kinds.of(question).codec.tables.read_known(known)
    except NoColumnError as error:
        raise error.with_answers(columns_beside(sheet, options, ballots, question)) from None
    return found.assign(question=question.name)[TRUTH_COLUMNS].astype(object)
