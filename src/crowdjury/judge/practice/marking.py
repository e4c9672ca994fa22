"""Mark practice answers against the expert's. They are no votes: they only say how good their authors are."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from crowdjury import kinds
from crowdjury.engines.intervals import beta_interval
from crowdjury.engines.practice import LATE, is_level
from crowdjury.judge.people import seconds
from crowdjury.judge.practice.keys import FIRST_VOTES, keys_of, latest_pairs
from crowdjury.judge.standing import Evidence
from crowdjury.model import practice
from crowdjury.model.earlier import EarlierTask
from crowdjury.model.history import WHOLE
from crowdjury.model.practice import Key, Marked, Practice, Score
from crowdjury.model.questions import Question
from crowdjury.model.tasks import Id

FEWEST_VOTES = 20  # that say how good the team is


def starting_skill(evidence: Evidence, question: Question) -> list[EarlierTask]:
    """The practice of those who have since voted, for the fit. Until somebody votes, theirs has no bearing on it."""
    if not evidence.ballots.practice:
        return []
    keys, given = _read(evidence, question)
    own = evidence.votes[question.name].answers
    cast = own[~own["gold"] & own["worker"].isin(given["worker"])]
    # Somebody's vote on the task itself is marked against the expert already.
    voted = {*zip(cast["task"], cast["worker"], strict=True)}
    voted |= {(task, worker) for task, key in keys.items() for worker, _ in key.team}
    votes: dict[Id, list[tuple[Id, str]]] = {}
    for task, worker, answer in given.loc[
        given["worker"].isin(cast["worker"]), ["task", "worker", "answer"]
    ].to_numpy():
        if (task, worker) not in voted:
            votes.setdefault(task, []).append((worker, answer))
    return [EarlierTask(tuple(each), keys[task].answer) for task, each in votes.items()]


def mark(evidence: Evidence, questions: Sequence[Question], verdicts: pd.DataFrame) -> tuple[Practice, list[Marked]]:
    """Each person's score on each question, and their answers. `questions` are as judged, with their tolerances."""
    scores, marked, usable = list[Score](), list[Marked](), set[Id]()
    for question in questions if evidence.ballots.practice else ():
        keys, given = _read(evidence, question)
        usable |= keys.keys()
        if not given.empty:
            given = given.assign(right=kinds.of(question).agree(question, given["value"], given["expert"]))
            columns = given[["task", "worker", "value", "expert", "right"]].to_numpy(object).tolist()
            marked += [Marked(question.name, *row) for row in columns]
            scores += _scores(evidence, question, keys, given, _usual_accuracy(evidence, question, verdicts))
    return Practice(len(usable), tuple(scores)), marked


def _read(evidence: Evidence, question: Question) -> tuple[dict[Id, Key], pd.DataFrame]:
    """The keys by task, and everybody's first answer to those tasks, with the `expert`'s value beside its own."""
    ballots, codec = evidence.ballots, kinds.of(question).codec
    assert ballots.practice
    every = {**ballots.practice.borrowed, **keys_of(evidence.answers, [question], ballots.practice.tasks)}
    keys = {task: key for task in ballots.practice.tasks if (key := every.get(task, {}).get(question.name))}

    def usable(answers: pd.DataFrame) -> pd.DataFrame:
        """Without those that no longer fit the question, as when a class is gone."""
        answers = answers.assign(question=question.name, value=answers["answer"], reason="").astype({"reason": object})
        read = codec.interpret(question, evidence.policy.question(question.name), answers)
        return read[read["reason"] == ""]

    expert = pd.DataFrame({"task": [*keys], "answer": [key.answer for key in keys.values()]}, dtype=object)
    expert = usable(expert.assign(mirrored=False))
    given = ballots.practice.answers
    given = given[(given["question"] == question.name) & (given["reason"] == "") & given["task"].isin(expert["task"])]
    data = {task: ballots.data[task] for task in keys if task in ballots.data}
    own = replace(ballots, data=data, answers=given.reset_index(drop=True), models=ballots.models[:0])
    given = usable(codec.match_data(question, own).answers).drop_duplicates(["task", "worker"])
    given = given[~_uses_a_later_class(evidence, question, given)]
    given = given.assign(expert=given["task"].map(expert.set_index("task")["value"]))
    return {task: keys[task] for task in expert["task"]}, given


def _uses_a_later_class(evidence: Evidence, question: Question, given: pd.DataFrame) -> np.ndarray:
    """Such an answer may be right by now, as the expert could not choose it. A borrowed key counts as the oldest."""
    history, answers = evidence.ballots.history.get(question.name, {}), evidence.answers
    added = seconds(pd.Series({name: at for name, at in history.items() if at > history.get(WHOLE, "")}, dtype=object))
    if added.empty:
        return np.zeros(len(given), bool)
    gold = answers[answers["gold"] & (answers["question"] == question.name)]
    answered = dict(zip(gold["task"], seconds(gold["stamp"]).fillna(0), strict=True))
    chosen = kinds.of(question).codec.chosen
    rows = zip(given["task"], given["answer"], strict=True)
    return np.array(
        [any(added.get(name, 0) > answered.get(task, 0) for name in chosen(said)) for task, said in rows], bool
    )


def _usual_accuracy(evidence: Evidence, question: Question, verdicts: pd.DataFrame) -> float | None:
    """How often the team's first votes agree with the verdict, where it rests on more than one."""
    pairs = latest_pairs(evidence.answers, question)
    verdict = verdicts[verdicts["question"] == question.name].set_index("task")["verdict"].reindex(pairs.index).dropna()
    if FIRST_VOTES * len(verdict) < FEWEST_VOTES:
        return None
    agree = kinds.of(question).agree
    return float(np.mean([agree(question, pairs.loc[verdict.index, each], verdict) for each in pairs]))


def _scores(
    evidence: Evidence, question: Question, keys: dict[Id, Key], given: pd.DataFrame, usual: float | None
) -> Iterator[Score]:
    for worker, own in given.groupby("worker", sort=False)["right"]:
        right, answered = int(own.sum()), len(own)
        team = _team_accuracy([agrees for key in keys.values() for who, agrees in key.team if who != worker], usual)
        if team is None:
            finding = practice.NO_TEAM
        elif (level := is_level(right, answered, team)) is None:
            finding = practice.UNCLEAR if answered >= max(len(keys), LATE) else practice.TOO_FEW
        else:
            finding = practice.LEVEL if level else practice.BEHIND
        low, high = map(float, beta_interval(np.array(right / answered), np.array(answered)))
        name = str(evidence.ballots.names.get(worker, worker))
        yield Score(question.name, worker, name, right, answered, low, high, team, finding)


def _team_accuracy(right: Sequence[bool], usual: float | None) -> float | None:
    """From its votes on the practice's tasks. They are few, or none where the expert came first, so `usual` helps."""
    if usual is None:
        return sum(right) / len(right) if len(right) >= FEWEST_VOTES else None
    return (sum(right) + FEWEST_VOTES * usual) / (len(right) + FEWEST_VOTES)
