"""Choose the tasks for a practice: every class, the usual mix-ups, and no harder than the project as a whole.

A review asks the expert mostly about disputed tasks. Practice on those alone would make anybody look poor. So only the
project's own share of the tasks may be ones whose first two votes differ.
"""

import random
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from crowdjury import kinds
from crowdjury.judge.practice.keys import LATEST_TASKS, latest_pairs
from crowdjury.model.judgement import Judgement
from crowdjury.model.practice import TASKS
from crowdjury.model.questions import Question
from crowdjury.model.statuses import OPEN
from crowdjury.model.tasks import Id

FEWEST_DISPUTED = 0.12  # the share that is allowed however well the team agrees, so that its mix-ups have a place

Topic = tuple[str, ...]  # a question, and one class or the two of a mix-up


class _Candidate(NamedTuple):
    topics: set[Topic]
    disputed: bool


def choose(judgements: Sequence[Judgement], kept: Collection[Id] = ()) -> list[Id]:
    """The practice's tasks, from these projects. It has TASKS where the expert has answered enough.

    Those `kept` come first, as far as the expert's answers to them still stand.
    """
    candidates: dict[Id, _Candidate] = {}
    mix_ups, disputes = Counter[Topic](), list[bool]()
    for judgement in judgements:
        differences = _differences(judgement, judgement.data)
        mix_ups.update(topic for topics in differences.values() for topic in topics)
        disputes += map(bool, differences.values())
        candidates |= _candidates(judgement, kept)
    share = max(sum(disputes) / max(len(disputes), 1), FEWEST_DISPUTED)
    commonest = max(mix_ups.values(), default=1)
    chosen = [task for task in kept if task in candidates]
    covered = Counter(topic for task in chosen for topic in candidates[task].topics)

    def worth(task: Id) -> float:
        """A class that is still missing beats any mix-up, and every repeat is worth less."""
        weights = {each: 2 if len(each) == 2 else mix_ups[each] / commonest for each in candidates[task].topics}
        return sum(weight / (1 + covered[topic]) for topic, weight in weights.items())

    plain = sum(not each.disputed for each in candidates.values())
    size = TASKS if share == 1 else min(TASKS, round(plain / (1 - share)))
    disputed = min(round(share * size), len(candidates) - plain)
    start = len(chosen)
    for is_disputed, wanted in ((True, disputed), (False, size - disputed)):
        left = [task for task, each in candidates.items() if each.disputed == is_disputed and task not in chosen]
        while (
            left and len(chosen) < TASKS and sum(candidates[each].disputed == is_disputed for each in chosen) < wanted
        ):
            left.remove(best := max(left, key=worth))
            chosen.append(best)
            covered.update(candidates[best].topics)
    # They were picked class by class, and that order would give the answers away.
    return chosen[:start] + random.Random(str(chosen)).sample(chosen[start:], len(chosen) - start)


def _candidates(judgement: Judgement, kept: Collection[Id]) -> dict[Id, _Candidate]:
    rows, statuses = judgement.tasks, judgement.statuses
    unfinished = [*statuses.index[statuses["status"].isin(OPEN)], *judgement.review.waiting]
    gold = rows[rows["gold"] & ~rows["task"].isin(unfinished)]
    tasks = {*gold["task"].drop_duplicates().iloc[-LATEST_TASKS:].tolist(), *kept}
    gold = gold[gold["task"].isin(tasks)].drop_duplicates(["question", "unit"])
    differences, found = _differences(judgement, tasks), dict[Id, _Candidate]()
    for question in judgement.questions:
        for task, verdict in gold.loc[gold["question"] == question.name, ["task", "verdict"]].to_numpy(object):
            mixed = differences.get(task, set())
            topics = found.setdefault(task, _Candidate(set(mixed), bool(mixed))).topics
            topics.update((question.name, name) for name in _classes(question, verdict))
    return found


def _differences(judgement: Judgement, tasks: Collection[Id]) -> dict[Id, set[Topic]]:
    """For tasks with two votes: what the first two mix up, if they differ."""
    answers, found = judgement.answers[judgement.answers["task"].isin(list(tasks))], dict[Id, set[Topic]]()
    for question in judgement.questions:
        pairs = latest_pairs(answers, question)
        agree = kinds.of(question).agree(question, pairs["one"], pairs["other"])
        for (task, one, other), agrees in zip(pairs.itertuples(), agree, strict=True):
            found.setdefault(task, set()).update(() if agrees else _mix_ups(question, one, other))
    return found


def _mix_ups(question: Question, one: str, other: str) -> Iterator[Topic]:
    """Where the answers have no classes, or differ in something else, the names are ""."""
    first, second = _classes(question, one), _classes(question, other)
    for name in first - second or {""}:
        yield from ((question.name, *sorted([name, each])) for each in second - first or {""})


def _classes(question: Question, value: str) -> set[str]:
    view = kinds.of(question).view
    return {value} if view.classes(question) else view.parts(value)
