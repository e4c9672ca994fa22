"""Which of the models' answers cannot have come from the votes. engines/leaks.py has the method."""

from collections.abc import Iterable, Mapping
from functools import partial
from typing import Any

import pandas as pd
from scipy.special import bdtr

from crowdjury import kinds
from crowdjury.engines.leaks import UNCLEAR, are_fair, check_for_leaks
from crowdjury.judge.models.evidence import MEASURED_SHARE, is_measured
from crowdjury.model.questions import Question


def with_origins(
    models: pd.DataFrame,
    answers: pd.DataFrame,
    questions: Iterable[Question],
    known: Mapping[str, Mapping[str, str]] | None,
) -> pd.DataFrame:
    """The models' answers with `fair` and `check`. A few tasks of a large project go by the `known` checks."""
    models = models.assign(fair=False, check=UNCLEAR)
    for question in questions:
        if (own := models[models["question"] == question.name]).empty:
            continue
        cast = answers[(answers["question"] == question.name) & (answers["reason"] == "")]
        cast = cast[cast["task"].isin(own["task"])]
        # An import's date is not the day when its labels were made.
        time = cast["created"].where(cast["created"] != "", cast["stamp"]).mask(cast["imported"], "")
        own = own.assign(fair=are_fair(own.assign(time=own["stamp"]), cast.assign(time=time)))
        if known is not None:
            checks: Mapping[Any, str] = known.get(question.name, {})
        else:
            checks = _check(question, cast[~cast["gold"] & ~cast["prefilled"]], own)
        models.loc[own.index, "fair"] = own["fair"]
        models.loc[own.index, "check"] = own["model"].map(checks).astype(object).fillna(UNCLEAR)
    return models


def with_checks(models: pd.DataFrame, found: Mapping[str, Mapping[str, str]]) -> pd.DataFrame:
    """The models' answers, with what the engines have found out about them, by question and model."""
    check = models["check"].copy()
    for question, by_model in found.items():
        for model, outcome in by_model.items():
            check[(models["question"] == question) & (models["model"] == model)] = outcome
    return models.assign(check=check)


def leak_checks(models: pd.DataFrame) -> dict[str, dict[str, str]]:
    """By question and model, from what `with_origins` gave."""
    checks = models[["question", "model", "check"]].drop_duplicates().groupby("question")
    return {str(name): dict(zip(own["model"], own["check"], strict=True)) for name, own in checks}


def _check(question: Question, votes: pd.DataFrame, models: pd.DataFrame) -> dict[object, str]:
    kind = kinds.of(question)
    numbers = kind.codec.json_answers and pd.to_numeric(models["value"], errors="coerce").notna().all()
    votes, models = (table.assign(answer=table["value"]) for table in (votes, models))
    return check_for_leaks(votes, models, partial(kind.agree, question), steered=_is_steered(votes), numbers=numbers)


def _is_steered(votes: pd.DataFrame) -> bool:
    """Whether it was we who stopped tasks at one vote. We never do in the random share, so it has too few of them."""
    lone = votes["task"].drop_duplicates(keep=False).tolist()
    return bool(bdtr(is_measured(lone).sum(), len(lone), MEASURED_SHARE) < 1e-3)
