"""The classes of which a training file has too few rows to learn from."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

import pandas as pd

from crowdjury import kinds
from crowdjury.model.judgement import Judgement
from crowdjury.model.questions import Question

FEWEST, RAREST = 10, 0.01  # a class is short under so many rows, or under this share of the commonest class's
EVEN_ENOUGH = 0.25  # but never from this share up, or a small project would be short of everything


def short_classes(judgement: Judgement, rows: pd.Index) -> Iterator[dict[str, Any]]:
    """Among these rows of `judgement.tasks`, the rarest first. A class of the form may have no row at all."""
    chosen = judgement.tasks.loc[rows, ["question", "verdict"]]
    for question in judgement.questions:
        counts = _rows_by_class(judgement, question, chosen.loc[chosen["question"] == question.name, "verdict"])
        most = max(counts.values(), default=0)
        enough = min(max(FEWEST, RAREST * most), EVEN_ENOUGH * most)
        for name, count in sorted(counts.items(), key=lambda each: (each[1], each[0])):
            if count < enough:
                yield {"question": question.name, "class": name, "rows": count}


def _rows_by_class(judgement: Judgement, question: Question, verdicts: pd.Series) -> Counter[str]:
    """Empty where a verdict is no class and holds none, as a rating or a side."""
    if (probabilities := judgement.probabilities.get(question.name)) is not None:
        return Counter(dict.fromkeys(map(str, probabilities.columns), 0) | Counter(map(str, verdicts)))
    counts, view = Counter[str](), kinds.of(question).view
    for verdict, number in Counter(() if question.task_choices else verdicts).items():
        counts.update(dict.fromkeys(view.parts(verdict), number))
    joined = judgement.policy.question(question.name).label_map
    if counts and counts.keys() <= {*question.choices}:  # or else the form lists them otherwise, as a taxonomy does
        counts.update({choice: 0 for choice in question.choices if choice not in joined})
    return counts
