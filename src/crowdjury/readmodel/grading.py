"""Grade an annotator's votes against what was found without them: an expert's answer, or the other voters' majority.

The verdict will not do, because a vote helps to decide it: a lone voter, or one who wins every tie, is always right.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import combinations
from typing import NamedTuple

from crowdjury import kinds
from crowdjury.model.ballots import EXCLUDED, LATE
from crowdjury.model.questions import Question
from crowdjury.model.standing import IMPORTED
from crowdjury.model.statuses import DOUBTFUL, SETTLED
from crowdjury.model.tasks import Id
from crowdjury.readmodel.result import AMONG, Result

MOST_TASKS = 500  # the latest. Each two answers to a task are compared, which is slow for regions
MOST_VOTERS = 7  # of one task, besides the one who is graded
FEWEST_CONFIRMING = 2  # other voters, for a consensus. One voter's would be that person's vote


class Grade(NamedTuple):
    task: Id
    worker: Id
    said: str
    right: bool
    by_expert: bool
    answer: str | None  # the right one, where they missed it and it is sure enough to teach from


class _Vote(NamedTuple):
    worker: Id
    value: str
    counts: bool  # towards the others' majority: its author is not set aside
    graded: bool  # an import is nobody's own work


def finished_tasks(result: Result) -> set[Id]:
    """Those that nobody is yet to answer. Tasks that share a verdict are finished only together."""
    unfinished = f"SELECT task FROM statuses WHERE status NOT IN (?, ?) OR task {AMONG}"
    sharing = (
        f"SELECT task FROM tasks WHERE (number, unit) IN (SELECT number, unit FROM tasks WHERE task IN ({unfinished}))"
    )
    found = result.sql(f"SELECT task FROM statuses EXCEPT {sharing}", SETTLED, DOUBTFUL, [*result.summary.withheld])
    return {task for (task,) in found}


def grades(result: Result, question: Question, finished: set[Id], worker: Id | None = None) -> list[Grade]:
    """Of one annotator's votes, or everybody's, on the latest of these tasks. The latest come first."""
    usable = f"FROM answers WHERE question = ? AND reason {AMONG} AND value IS NOT NULL AND NOT gold"
    given = question.name, ["", EXCLUDED, LATE]
    voted = result.sql(f"SELECT task {usable} AND worker = ifnull(?, worker) ORDER BY stamp DESC, row", *given, worker)
    tasks = [task for (task,) in dict.fromkeys(voted) if task in finished][:MOST_TASKS]
    votes: dict[Id, dict[Id, _Vote]] = defaultdict(dict)
    rows = result.sql(
        f"SELECT task, worker, value, reason, standing {usable} AND task {AMONG} ORDER BY row", *given, tasks
    )
    for task, who, value, reason, standing in rows:
        votes[task][who] = _Vote(who, value, not reason, standing != IMPORTED and worker in (None, who))
    verdicts = result.sql(
        f"SELECT task, verdict, gold, status FROM tasks WHERE question = ? AND task {AMONG}", question.name, tasks
    )
    found = {
        task: list(_on_task(question, task, [*votes[task].values()], verdict, gold, status == SETTLED))
        for task, verdict, gold, status in verdicts
        if verdict is not None
    }
    return [grade for task in tasks for grade in found.get(task, ())]


def practice_grades(result: Result, question: Question, worker: Id) -> list[Grade]:
    found = "SELECT task, said, answer, same FROM practice WHERE question = ? AND worker = ? ORDER BY row"
    return [
        Grade(task, worker, said, same, True, None if same else answer)
        for task, said, answer, same in result.sql(found, question.name, worker)
    ]


def _on_task(
    question: Question, task: Id, votes: Sequence[_Vote], verdict: str, by_expert: bool, settled: bool
) -> Iterator[Grade]:
    voters = [] if by_expert else [vote for vote in votes if vote.counts][: MOST_VOTERS + 1]
    graded = [vote for vote in votes if vote.graded][: MOST_VOTERS + 1]
    values = dict.fromkeys([verdict, *(vote.value for vote in (*voters, *graded))])
    agreeing = {(value, value) for value in values}
    if pairs := list(combinations(values, 2)):
        found = kinds.of(question).agree(question, *zip(*pairs, strict=True))
        agreeing |= {way for pair, agrees in zip(pairs, found, strict=True) if agrees for way in (pair, pair[::-1])}

    for vote in graded:
        others = [each.value for each in voters if each.worker != vote.worker][:MOST_VOTERS]
        support = {value: sum((value, other) in agreeing for other in others) for value in (*others, verdict)}
        reference = verdict if by_expert else max(sorted(others), key=support.__getitem__, default=None)
        if reference is None or not (by_expert or 2 * support[reference] > len(others)):
            continue
        right = (vote.value, reference) in agreeing
        needed = len(others) // 2 + 1 if settled else len(others)
        confirmed = support[verdict] >= max(needed, FEWEST_CONFIRMING)
        teaches = not right and (vote.value, verdict) not in agreeing and (by_expert or confirmed)
        yield Grade(task, vote.worker, vote.value, right, by_expert, verdict if teaches else None)
