"""Read `--models FILE`: a table of task, model, answer and, if it has them, score, probabilities and date."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from crowdjury import kinds
from crowdjury.errors import UserError
from crowdjury.importers.formats import load
from crowdjury.importers.gold import options_for, question_truth
from crowdjury.importers.layouts import WORKER, spread
from crowdjury.importers.probabilities import likeliest_answers
from crowdjury.model.ballots import MODEL_TYPES, Ballots
from crowdjury.model.policy import Policy
from crowdjury.sheets.known import Known
from crowdjury.sheets.options import ROLES, InputOptions
from crowdjury.sheets.sheet import Sheet, listing
from crowdjury.sheets.spelling import join_spellings

MODEL_COLUMNS, SCORE_COLUMNS = ("model", "model_version", "judge"), ("score", "confidence")
TIME_COLUMNS = ("updated_at", "predicted_at", "created_at")
MOST_NAMES = 100


def add_models(ballots: Ballots, policy: Policy, options: InputOptions, path: Path) -> Ballots:
    """Answers are read as known answers are. Without a column of models, the file's name is the model's."""
    told = [entry.partition("=")[2] for entry in options.model_columns]
    expected = [*MODEL_COLUMNS, *told, *(each.name for each in ballots.form.questions)]
    sheet = load(path, replace(options, sheet=None), expected)
    if not isinstance(sheet, Sheet):
        raise UserError(
            f"{path} is an export. Give it as the votes, or give --models a table of task, model and label."
        )
    sheet = replace(sheet, flag="--model-column")
    own = [f"{role}={name}" for role in ROLES for name in options.model_named(role)]
    named, scored, dated = (
        _column(sheet, options.model_named(role), names)
        for role, names in (("model", MODEL_COLUMNS), ("score", SCORE_COLUMNS), ("time", TIME_COLUMNS))
    )
    columns = [sheet.given(name) for name in options.model_named("model") if name]
    options = options_for(sheet, options, own, ("task", "question"))
    if columns[1:]:  # a column for each model
        sheet, options = spread(sheet, options, {column: (column, "") for column in columns}, WORKER)
        sheet, named = sheet.rows(sheet.text(WORKER) != ""), WORKER
    sheet, likely = likeliest_answers(sheet, ballots, options, named, scored)
    # A column that is named as the answers is not the score too.
    scored = None if scored in map(sheet.column, options.answer_columns()) else scored
    stamps = sheet.text(dated) if dated else pd.Series("", sheet.cells.index)
    names = sheet.filled(named, "model") if named else pd.Series(path.stem, sheet.cells.index)
    names = join_spellings(names, "model", sheet.notes, ballots.models["model"].unique())
    if names.nunique() > MOST_NAMES:
        sheet.fail(
            f"{named!r} names {names.nunique():,} models, over the limit of {MOST_NAMES}. Keep those that you use."
        )
    scores = sheet.numbers(scored) if scored else pd.Series(np.nan, names.index)
    if scored and (unread := scores.isna() & (sheet.text(scored) != "")).any():
        sheet.fail(f"the {scored} is not a number such as 0.9. Mend it, or leave it empty.", unread.idxmax())
    scores = likely["score"].reindex(scores.index).astype(float).fillna(scores)
    # A column of true answers beside the model's must not be taken for them.
    others = [column for column in (named, scored, dated, sheet.find("truth", options)) if column]
    sheet = replace(sheet, cells=sheet.cells.drop(columns=others))

    for question in ballots.form.questions:
        known = Known(sheet, question, policy.question(question.name), ballots, options)
        sheet, unvoted = kinds.of(question).codec.tables.unvoted_tasks(known)
        ballots = replace(ballots, data={**ballots.data, **unvoted}) if unvoted else ballots

    tables = []
    for name in names.unique():
        for question in ballots.form.questions:
            rows = question_truth(sheet.rows(names == name), question, ballots, policy, options)
            if (twice := rows["task"].duplicated() & ~rows.duplicated()).any():
                advice = "Keep one." if named else "Keep one, or name each row's model with --model-column model=NAME."
                sheet.fail(
                    f"an earlier row has another answer of {listing([name])} to this task. {advice}",
                    rows.index[twice][0],
                )
            answers = kinds.of(question).codec.tables.as_answers(
                question, policy.question(question.name), rows["verdict"]
            )
            given = {"score": scores[rows.index].to_numpy(), "stamp": stamps[rows.index].to_numpy()}
            given["chances"] = likely["chances"].reindex(rows.index).to_numpy(object)
            tables.append(rows.assign(model=name, answer=answers, mirrored=False, **given))
    if not sum(map(len, tables)):
        sheet.fail(f"it has no answer for any task of the votes. Their tasks are {listing(ballots.data, 3)}.")
    added = [table[[*MODEL_TYPES, "chances"]].astype(MODEL_TYPES) for table in tables]
    models = pd.concat([ballots.models, *added], ignore_index=True)
    return replace(ballots, models=models, notes=(*ballots.notes, *dict.fromkeys(sheet.notes)))


def _column(sheet: Sheet, told: Sequence[str], usual: Sequence[str]) -> str | None:
    if told:
        return sheet.given(told[0]) if told[0] else None
    return next(filter(None, map(sheet.column, usual)), None)
