"""Hand a result's latest tasks on to a later call. The stages number the ids, and each call does so in its own way."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import pandas as pd
from msgspec import structs

from crowdjury import kinds
from crowdjury.engines.leaks import UNCLEAR, are_fair, check_for_leaks
from crowdjury.judge.earlier.keeping import to_hand_on
from crowdjury.judge.earlier.matching import check_classes, same_people
from crowdjury.judge.standing import Evidence
from crowdjury.model.earlier import EarlierTask, is_earlier_self, renamed, voters
from crowdjury.public.stages import Run


class Ids(NamedTuple):
    """The caller's, in the order of their numbers."""

    tasks: Sequence[Any]
    workers: Sequence[Any]  # with those who voted only earlier, at the end
    classes: Sequence[Any] = ()  # empty where the answers are not numbered


def check_result(earlier: Any, wanted: type, function: str) -> None:
    if not isinstance(earlier, wanted):
        raise ValueError(f"earlier must be a result of {function}, not a {type(earlier).__name__}")


@contextmanager
def refusing() -> Iterator[None]:
    try:
        yield
    except ValueError as error:
        raise ValueError(f"cannot start from earlier: {error}") from None


def starting_from(run: Run, before: Ids, evidence: Evidence, now: Ids) -> tuple[Evidence, Ids]:
    """The evidence with the earlier `run`'s tasks, and the ids with those of its people."""
    (votes,) = _with_origins(run.evidence).votes.values()
    tasks = renamed(to_hand_on(votes, run.fit), dict(enumerate(before.workers)))
    with refusing():
        check_classes(before.classes, now.classes)
        if not tasks:
            raise ValueError("it has no votes")
        same = same_people(tasks, now.workers)
    absent = sorted((each for each in voters(tasks) if each not in same and not is_earlier_self(each)), key=repr)
    now = now._replace(workers=[*now.workers, *absent])
    number = {worker: at for at, worker in enumerate(now.workers)}
    tasks = renamed(tasks, number | {worker: number[own] for worker, own in same.items()})

    classes = {str(old): str(new) for old, new in _places(before.classes, now.classes).items()}
    ids = _places(before.tasks, now.tasks)
    tasks = [structs.replace(task, id=ids.get(task.id, -1)) for task in tasks]  # type: ignore[arg-type]
    tasks = [_with_classes(task, classes) for task in tasks] if before.classes else tasks
    ballots = replace(evidence.ballots, earlier={votes.question.name: tasks})
    return _with_origins(replace(evidence, ballots=ballots)), now


def _places(before: Sequence[Any], now: Sequence[Any]) -> dict[int, int]:
    place = {value: at for at, value in enumerate(now)}
    return {at: place[value] for at, value in enumerate(before) if value in place}


def _with_classes(task: EarlierTask, classes: Mapping[str, str]) -> EarlierTask:
    """A class that is gone becomes -1, which fits no question."""
    models = (
        structs.replace(
            said,
            answer=classes.get(said.answer, "-1"),
            chances={classes[name]: chance for name, chance in said.chances.items() if name in classes},
        )
        for said in task.models
    )
    votes = tuple((worker, classes.get(answer, "-1")) for worker, answer in task.votes)
    return structs.replace(task, votes=votes, gold=task.gold and classes.get(task.gold, "-1"), models=tuple(models))


def _with_origins(evidence: Evidence) -> Evidence:
    """An engine would work out `fair` and `check` from all that it is given. They must rest on these votes alone."""
    if (models := evidence.weighed_models).empty or "fair" in models:
        return evidence
    (question,), answers = evidence.ballots.form.questions, evidence.answers
    answers = answers.sort_values("time", kind="stable") if "time" in answers else answers
    answers = answers.assign(answer=answers["value"].astype(object))
    models = models.assign(fair=are_fair(models, answers))
    said = models.assign(answer=models["value"]).drop_duplicates(["task", "model"])
    cast = answers[~answers["gold"]].drop_duplicates(["task", "worker"])
    checks = check_for_leaks(cast, said, partial(kinds.of(question).agree, question))
    models = models.assign(check=pd.Series(models["model"].map(checks), dtype=object).fillna(UNCLEAR))
    return replace(evidence, all_models=models, scored_models=models, weighed_models=models)
