"""The measured F1 or RMSE after 30 answers, against the real one, on the public sets of other kinds."""

import json
from functools import cache, partial
from pathlib import Path

import numpy as np
import pandas as pd

from crowdjury import draw_review, infer_answers, kinds
from crowdjury.public.answers import AnswerResult
from kit.crowds import sets

ANSWERS, VOTES = 30, 3
SETS = (
    "spans/conll_ner",
    "spans/oei",
    "boxes/braylan",
    "multilabel/sonyc",
    "multilabel/medical_relations",
    "taxonomy/sonyc",
    "rating/movie_reviews",
)


def runs(data: Path | None) -> dict[str, partial]:
    if data is None or not all((data / name).is_dir() for name in SETS):
        print(f"Skipping the public sets: --data needs {', '.join(SETS)}.")
        return {}
    return {name: partial(reviewed, data, name) for name in SETS}


def reviewed(data: Path, name: str, seed: int) -> dict[str, float]:
    crowd, before = _project(data, name)
    sheet = draw_review(before, ANSWERS, seed=seed)
    sheet = sheet.assign(answer=pd.Series([crowd.truth[task] for task in sheet["task"]], sheet.index, object))
    after = infer_answers(crowd.votes, crowd.kind, review=sheet)
    quality, real = after.quality, _real(crowd, after)
    return {
        "claimed before": before.quality.claimed,
        "real before": _real(crowd, before),
        "real": real,
        "measured": quality.estimate,
        "gap": abs(quality.estimate - real),
        "close": 100.0 * (abs(quality.estimate - real) <= 0.05),
        "held": 100.0 * (quality.low <= real <= quality.high),
        "width": quality.high - quality.low,
    }


@cache
def _project(data: Path, name: str) -> tuple[sets.Crowd, AnswerResult]:
    crowd = sets.public(data, name)
    votes = crowd.votes[crowd.votes["task"].isin(crowd.truth)].sample(frac=1, random_state=0)
    crowd = crowd._replace(votes=votes.groupby("task").head(VOTES))
    return crowd, infer_answers(crowd.votes, crowd.kind)


def _real(crowd: sets.Crowd, result: AnswerResult) -> float:
    (question,), tasks = result._judgement.questions, result._judgement.tasks
    kind = kinds.of(question)
    truth = np.array(
        [kind.codec.tables.read(question, json.dumps(crowd.truth[task])) for task in tasks["task"]], object
    )
    return kind.distance.measure.figure(*kind.distance.losses(question, tasks["verdict"], truth))
