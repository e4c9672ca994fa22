"""Label Studio marks whatever is imported as ground truth, and puts it under the importer's name. Neither makes it an
expert's answer."""

import pandas as pd

from crowdjury.judge.people import seconds

# An import writes its annotations within microseconds of each other. Nobody submits two that fast.
BURST = 0.02  # seconds


def with_edited_ones(answers: pd.DataFrame) -> pd.Series:
    """`imported`, with the marked annotations of a large import, which an edit has left no other sign of it."""
    marked = answers[answers["flagged"]]
    edited = marked[~marked["imported"] & _was_edited(marked)]
    if edited.empty:
        return answers["imported"]
    own = answers[answers["worker"].isin(edited["worker"])].drop_duplicates("annotation")
    born = own.assign(time=seconds(own["created"])).sort_values("time").groupby("worker", sort=False)["time"]
    near = born.diff().between(0, BURST, "neither") | born.diff(-1).between(-BURST, 0, "neither")
    in_burst = own.loc[near.index[near], "annotation"]
    return answers["imported"] | answers["annotation"].isin(in_burst[in_burst.isin(edited["annotation"])])


def of_unknown_author(answers: pd.DataFrame) -> pd.Series:
    """Rows of imports that their author may never have seen. One with several authors on a task did name them."""
    if not answers["imported"].any():
        return answers["imported"]
    imported = answers[answers["imported"]]
    named = imported.groupby("task", sort=False)["worker"].transform("nunique") > 1
    updated_by_author = _was_edited(imported) & imported["editor"].isna()
    return (~named & ~updated_by_author).reindex(answers.index, fill_value=False).astype(bool)


def marked_on_purpose(answers: pd.DataFrame) -> pd.Series:
    """Rows of the annotations that somebody marked as ground truth. Where that cannot be told, nobody did."""
    if not answers["flagged"].any():
        return answers["flagged"]
    imported = answers[answers["imported"]].drop_duplicates("annotation")
    marked, unmarked = imported[imported["flagged"]], imported[~imported["flagged"]]
    # An import marks all or, if it says so, some. Marking one by hand unmarks the task's others.
    chosen = ~marked.duplicated("task", keep=False) & marked["task"].isin(unmarked["task"])
    if len(unmarked) and (chosen | _was_edited(marked)).all():  # this project's imports come without marks
        chosen = ~marked.duplicated("task", keep=False)
    return answers["flagged"] & ~answers["annotation"].isin(marked.loc[~chosen, "annotation"])


def is_untouched_import(answers: pd.DataFrame) -> pd.Series:
    """Its date is the import's, and says nothing of the form that it was given in."""
    return answers["imported"] & ~_was_edited(answers)


def _was_edited(answers: pd.DataFrame) -> pd.Series:
    return answers["created"] != answers["stamp"]
