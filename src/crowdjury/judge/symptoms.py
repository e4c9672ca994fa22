"""Patterns in the votes that suggest they were collected or read wrongly."""

from collections.abc import Iterator, Mapping

import numpy as np
import pandas as pd

from crowdjury.judge.agreement import agreement
from crowdjury.judge.ballots import REPEATED
from crowdjury.labelstudio.tasks import Id

CHANCE_ALPHA = 0.05
FEWEST_VOTES = 100  # on tasks that have several; with fewer, a low alpha says little


def repeat_warnings(answers: pd.DataFrame, names: Mapping[Id, str]) -> Iterator[str]:
    repeated = answers.loc[answers["reason"] == REPEATED, "worker"].value_counts()
    if repeated.sum() < max(2, (answers["reason"] == "").sum() / 2):
        return
    if repeated.iloc[0] > 2 / 3 * repeated.sum():
        yield (
            f"One annotator, {names.get(repeated.index[0], repeated.index[0])}, has {repeated.iloc[0]:,} "
            "repeated votes, and only the last on each task counts. An import that names no annotators puts "
            "everyone's votes under one name: import again with completed_by set on each annotation."
        )
    else:
        yield (
            f"{len(repeated):,} annotators have {repeated.sum():,} repeated votes, and only each one's last on a task "
            "counts. If these come from a table, its task column may be the wrong one (pass --column task=NAME) or "
            "hold rounded ids. Or the table is multi-label, which needs a yes-or-no question for each label."
        )


def chance_warnings(answers: pd.DataFrame) -> Iterator[str]:
    votes = answers[(answers["reason"] == "") & ~answers["gold"]]
    for name, own in votes.groupby("question", sort=False):
        mirrored = own["mirrored"].to_numpy(bool) if "mirrored" in own else np.zeros(len(own), bool)
        found = agreement(pd.factorize(own["task"])[0], own["value"].to_numpy(object), mirrored)
        if found.votes < FEWEST_VOTES or found.alpha is None or found.alpha >= CHANCE_ALPHA:
            continue
        if found.dominant:
            yield (
                f"On {name!r}, nearly all votes are {found.dominant[0]!r}, and a vote for anything else is seldom "
                "seconded. If the rare answers matter, look at the tasks that got one."
            )
        else:
            yield (
                f"On {name!r}, the votes on a task agree about as often as chance would have it, or less. "
                "Check the instructions, and some verdicts against known answers."
            )
