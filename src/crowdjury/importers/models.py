"""Read `--models FILE`: a table of task, model, answer and, if it has them, score and date."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from crowdjury import kinds
from crowdjury.errors import UserError
from crowdjury.importers.formats import load
from crowdjury.importers.gold import question_truth
from crowdjury.model.ballots import MODEL_TYPES, Ballots
from crowdjury.model.policy import Policy
from crowdjury.sheets.options import InputOptions
from crowdjury.sheets.sheet import Sheet, listing

MODEL_COLUMNS, SCORE_COLUMNS = ("model", "model_version", "judge"), ("score", "confidence")
TIME_COLUMNS = ("updated_at", "predicted_at", "created_at")
MOST_NAMES = 100


def add_models(ballots: Ballots, policy: Policy, options: InputOptions, path: Path) -> Ballots:
    """Answers are read as known answers are. Without a column of models, the file's name is the model's."""
    sheet = load(path, replace(options, sheet=None), [*MODEL_COLUMNS, *(each.name for each in ballots.form.questions)])
    if not isinstance(sheet, Sheet):
        raise UserError(
            f"{path} is an export. Give it as the votes, or give --models a table of task, model and label."
        )
    options = InputOptions(key=options.key and sheet.column(options.key))
    named, scored, dated = (
        next(filter(None, map(sheet.column, names)), None) for names in (MODEL_COLUMNS, SCORE_COLUMNS, TIME_COLUMNS)
    )
    stamps = sheet.text(dated) if dated else pd.Series("", sheet.cells.index)
    names = sheet.filled(named, "model") if named else pd.Series(path.stem, sheet.cells.index)
    if names.nunique() > MOST_NAMES:
        sheet.fail(
            f"{named!r} names {names.nunique():,} models, over the limit of {MOST_NAMES}. Keep those that you use."
        )
    scores = sheet.numbers(scored) if scored else pd.Series(np.nan, names.index)
    if scored and (unread := scores.isna() & (sheet.text(scored) != "")).any():
        sheet.fail(f"the {scored} is not a number such as 0.9. Mend it, or leave it empty.", unread.idxmax())
    # A column of true answers beside the model's must not be taken for them.
    others = [column for column in (named, scored, dated, sheet.find("truth", options)) if column]
    sheet = replace(sheet, cells=sheet.cells.drop(columns=others))

    tables = []
    for name in names.unique():
        for question in ballots.form.questions:
            rows = question_truth(sheet.rows(names == name), question, ballots, policy, options)
            if (twice := rows["task"].duplicated() & ~rows.duplicated()).any():
                advice = "Keep one." if named else "Keep one, or name each row's model in a column `model`."
                sheet.fail(
                    f"an earlier row has another answer of {listing([name])} to this task. {advice}",
                    rows.index[twice][0],
                )
            answers = kinds.of(question).codec.tables.as_answers(
                question, policy.question(question.name), rows["verdict"]
            )
            given = {"score": scores[rows.index].to_numpy(), "stamp": stamps[rows.index].to_numpy()}
            tables.append(rows.assign(model=name, answer=answers, mirrored=False, **given))
    if not sum(map(len, tables)):
        sheet.fail(f"it has no answer for any task of the votes. Their tasks are {listing(ballots.data, 3)}.")
    added = [table[list(MODEL_TYPES)].astype(MODEL_TYPES) for table in tables]
    models = pd.concat([ballots.models, *added], ignore_index=True)
    return replace(ballots, models=models, notes=(*ballots.notes, *dict.fromkeys(sheet.notes)))
