"""Work out, once for each judgement, the tables that the pages read.

They are the judgement's own with more columns, `people`, `groups`, `names`, and those of days.py and disputes.py.
`tasks` has row `q * len(statuses) + t` for question number q of task t, and `people` likewise for each annotator.
"""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from msgspec.structs import replace

from crowdjury import kinds
from crowdjury.model.ballots import BY_MODEL, EXCLUDED, GOLD_WORKER, NO_PERSON, REVIEW_WORKER
from crowdjury.model.columns import Table, length, natural_places, objects, pick, places, table_of, take
from crowdjury.model.judgement import Z_90, Judgement
from crowdjury.model.practice import Marked
from crowdjury.model.statuses import COLLECTING, DOUBTFUL, NEEDS_EXPERT, NEEDS_VOTES, SETTLED
from crowdjury.model.tasks import Id
from crowdjury.readmodel import annotators, days, disputes
from crowdjury.readmodel.growth import grown_mixup
from crowdjury.readmodel.summary import TRAITS, Summary, summarise, summarise_question

BY_NEED = (NEEDS_EXPERT, DOUBTFUL, NEEDS_VOTES, COLLECTING, SETTLED)
TASK_SORTS = {
    "status": "need",
    "task": "place",
    "confidence": "confidence",
    "difficulty": "difficulty",
    "votes": "votes",
}
STAND_INS: dict[Id, str] = {REVIEW_WORKER: "The review's expert", GOLD_WORKER: "The gold file"}
FILTERED_BY = ("status", *TRAITS)  # each sort's index has these too, so that a list need not read the rows it skips
INDEXES = (
    *(f"statuses ({column}, {', '.join(FILTERED_BY)})" for column in TASK_SORTS.values()),
    "statuses (task)",
    "answers (task)",
    "answers (p_wrong, task) WHERE suggested IS NOT NULL",
    "model_answers (task)",
    "person_days (person)",
    "groups (question, -size)",
)


def lay_out(judgement: Judgement, frames: Mapping[str, pd.DataFrame]) -> tuple[Summary, dict[str, Table]]:
    tables = {name: table_of(frame) for name, frame in frames.items()}
    tasks, statuses, ids = tables["tasks"], tables["statuses"], tables["statuses"]["task"]
    names = objects([question.name for question in judgement.questions])
    tables["answers"]["person"], workers = pd.factorize(tables["answers"]["worker"].astype(object))
    tables["answers"]["day"] = days.days_of(tables["answers"]["stamp"])
    answers = tables["answers"] | {"task_row": places(ids, tables["answers"]["task"])}  # these are not saved
    answers["verdict_row"] = places(names, answers["question"]) * len(ids) + answers["task_row"]
    answers["row"] = np.arange(length(answers))
    size = length(tasks)
    tasks |= {"number": np.arange(len(names)).repeat(len(ids)), "shares": np.full(size, None)}
    tasks |= {"pair": np.full(size, None), "overturned": np.zeros(size, bool)}
    for kind in dict.fromkeys(map(kinds.of, judgement.questions)):
        kind.view.add_columns(tables | {"answers": answers})
    tables["groups"] = _groups(tables["ranking"])

    everyone = _people(judgement, workers) | annotators.pace_and_skips(answers, len(workers))
    is_person = np.array([worker not in NO_PERSON for worker in workers], bool)
    is_person[answers["person"][answers["reason"] == BY_MODEL]] = False  # they are on the page of models
    everyone["listed"] &= is_person
    everyone["fell_on"] = annotators.falls(workers, judgement.findings)
    cast = {name: answers[name] for name in ("person", "task_row", "value", "gold", "row", "reason", "mirrored", "day")}
    usable = (answers["reason"] == "") | (answers["reason"] == EXCLUDED)
    summaries, described, compared = [], [], []
    for number, question in enumerate(judgement.questions):
        own = take(tasks, slice(number * len(ids), (number + 1) * len(ids)))
        if question.per_task:  # the ranking may overturn a pair of models, but never one of their tasks
            own["overturned"][:] = False
        own["shares"][:] = shares_of(judgement, question.name, ids)
        given = take(cast, usable & (answers["question"] == question.name))
        fitted = take(tables["workers"], tables["workers"]["question"] == question.name)
        compared.append(annotators.compare(question, given, own))
        people, team = annotators.describe(question, everyone, given, compared[-1], own, fitted)
        annotators.add_findings(people, [found for found in judgement.findings if found.question == question.name])
        described.append(people | {"number": np.full(len(workers), number)})
        votes = take(given, (given["reason"] == "") & ~given["gold"].astype(bool))
        groups = int((tables["groups"]["question"] == question.name).sum())
        summaries.append(summarise_question(question, team, own, votes, people, groups))

    gaps = np.full(len(workers), None)  # for another kind's columns
    tables["people"] = {"worker": workers[:0]} | {
        column: np.concatenate([people.get(column, gaps) for people in described])
        for column in dict.fromkeys(column for people in described for column in people)
    }
    tables["names"] = {"worker": objects([*judgement.names]), "name": objects([*judgement.names.values()])}
    tables["practice"] = table_of(pd.DataFrame(judgement.practice_answers, columns=list(Marked._fields)))
    shown = ~pd.Index(ids, dtype=object).isin(judgement.review.waiting)
    tables |= days.by_day(judgement.questions, answers, compared, statuses, is_person)
    tables |= disputes.disputes(judgement.questions, compared, ids, shown) | disputes.notes(answers, ids, shown)
    tables["busiest"] = take(tables["busiest"], everyone["listed"][tables["busiest"]["person"]])
    statuses |= sort_keys(statuses, tasks, judgement) | {
        "overturned": np.logical_or.reduce(tasks["overturned"].reshape(len(names), len(ids))),
        "noted": np.bincount(tables["notes"]["task_row"], minlength=len(ids)) > 0,
        "place": natural_places(ids),
    }
    summary = summarise(judgement, summaries, tasks, statuses, answers, everyone)
    grown = (grown_mixup(at, question, compared[at], shown) for at, question in enumerate(judgement.questions))
    return replace(summary, grown=(*filter(None, grown),), last_day=int(answers["day"].max(initial=0))), tables


def sort_keys(statuses: Table, tasks: Table, judgement: Judgement) -> Table:
    """The further columns of `statuses` that a task's own verdicts decide."""
    confidence, shape = statuses["confidence"].astype(float), (len(judgement.questions), length(statuses))
    return {
        "difficulty": np.fmax.reduce(tasks["difficulty"].reshape(shape), initial=np.nan),
        "unsure": confidence < judgement.policy.settles_at,
        "need": 2 * places(objects(BY_NEED), statuses["status"]) + np.nan_to_num(confidence, nan=1.5),
    }


def shares_of(judgement: Judgement, question: str, ids: np.ndarray, classes: list[str] | None = None) -> np.ndarray:
    """Each task's probabilities of the classes, as the bytes of an array; or None."""
    if (shares := judgement.probabilities.get(question)) is None:
        return np.full(len(ids), None)
    shares = shares if classes is None else shares.reindex(columns=classes, fill_value=0)
    return pick(objects([row.tobytes() for row in shares.to_numpy(float)]), places(shares.index.to_numpy(), ids), None)


def _people(judgement: Judgement, workers: np.ndarray) -> Table:
    """`label` tells namesakes apart. A gold file, a review, and the stand-ins for unnamed voters are not `listed`."""
    ids = workers.tolist()
    names = [str(judgement.names.get(worker) or STAND_INS.get(worker, worker)) for worker in ids]
    shared = pd.Index([" ".join(name.casefold().split()) for name in names], dtype=object).duplicated(keep=False)
    labels = [f"{name} (id {worker})" if twin else name for worker, name, twin in zip(ids, names, shared, strict=True)]
    people = np.array([worker not in NO_PERSON for worker in ids], bool)
    unnamed = people & judgement.anonymous
    return {
        "worker": workers,
        "name": objects(names),
        "label": np.where(unnamed, "Unnamed", objects(labels)),
        "place": natural_places(objects(labels)),
        "listed": people & ~unnamed,
    }


def _groups(ranking: Table) -> Table:
    """Each group's first row of the ranking, its size, and the ends of a scale for its scores' intervals."""
    question, group = ranking["question"], ranking["group"]
    score, margin = ranking["score"].astype(float), Z_90 * ranking["score_sd"].astype(float)
    ranking |= {"score_low": score - margin, "score_high": score + margin}
    changes = (question[1:] != question[:-1]) | (group[1:] != group[:-1])
    first = np.flatnonzero(np.append(True, changes)[: len(group)])
    return {
        "question": question[first],
        "group": group[first],
        "first": first,
        "size": np.diff(first, append=len(group)),
        "low": np.minimum.reduceat(np.fmin(score, score - margin), first),
        "high": np.maximum.reduceat(np.fmax(score, score + margin), first),
    }
