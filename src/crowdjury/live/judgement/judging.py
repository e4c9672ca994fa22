"""Judge a project's tasks as the job does. The commands that read a whole project use this too."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import lru_cache

from msgspec import json

from crowdjury.judge.ballots import collect_ballots
from crowdjury.judge.context import Context, Earlier
from crowdjury.judge.pipeline import judge
from crowdjury.kinds import judged_form, with_requested
from crowdjury.labelstudio.client import Person
from crowdjury.labelstudio.predictions import metas
from crowdjury.labelstudio.record import Record
from crowdjury.live.judgement.again import asked_again, with_new_answers
from crowdjury.live.judgement.practice import with_practice
from crowdjury.live.judgement.recording import with_expert_answers
from crowdjury.live.judgement.review import with_review
from crowdjury.live.judgement.team import Team
from crowdjury.live.syncing.plan import CACHED_PREDICTIONS
from crowdjury.model.ballots import EXCLUDED, LATE
from crowdjury.model.judgement import Judgement
from crowdjury.model.policy import Policy
from crowdjury.model.questions import Form
from crowdjury.model.statuses import DOUBTFUL, NEEDS_EXPERT, NEEDS_VOTES, SETTLED
from crowdjury.model.tasks import Id, Task
from crowdjury.triage.status import gain_of_a_vote


def judge_tasks(
    tasks: Sequence[Task],
    form: Form,
    policy: Policy,
    *,
    record: Record,
    people: Sequence[Person],
    team: Team,
    waited: bool = False,
    stalled: Collection[Id] = (),
    last_fit: Context | None = None,
) -> Judgement:
    """With a `last_fit`, these are only some of the tasks, and none that the review has an answer to."""
    tasks = with_new_answers(tasks, record)
    ballots = replace(
        collect_ballots(with_expert_answers(tasks, record), with_requested(form, policy)),
        names={person.id: person.name for person in people},
        emails={person.id: person.email for person in people},
        history=record.first_asked,
        earlier=record.earlier,
    )
    if not last_fit:
        ballots = with_review(ballots, record, policy)
        ballots = with_practice(ballots, record)
    read = lru_cache(CACHED_PREDICTIONS)(_read_earlier)
    earlier: dict[tuple[Id, str], Earlier]
    earlier = {(task, name): Earlier(status, votes, None) for task, name, status, votes in record.borderline}
    earlier |= {(task.id, name): last for task in tasks if task.ours for name, last in read(task.ours[0].text)}
    context = replace(last_fit or Context(), pool=team.pool(waited), earlier=earlier, stalled=stalled)
    judgement = judge(ballots, policy, context)
    statuses = judgement.statuses.assign(again=judgement.statuses.index.isin(asked_again(record)))
    if team.bystanders:  # they may yet start, and can only do so on an open task
        rows = judgement.tasks
        gold, least = rows.loc[rows["gold"], "task"], rows.groupby("task", sort=False)["least"].max()
        short = (statuses["status"] == "settled") & (statuses["votes"] < least) & ~statuses.index.isin(gold)
        statuses = statuses.assign(exhausted=statuses["exhausted"] | short)
    advice = [*_advice(judgement, tasks, team, record), *_still_served(judgement, people, team)]
    return _hold_open(
        replace(judgement, statuses=statuses, warnings=(*judgement.warnings, *advice)), tasks, record.asked
    )


def borderline(judgement: Judgement) -> list[tuple[int, str, str, int]]:
    """Statuses that depend on the previous status. The record keeps them, since anybody can delete a prediction."""
    rows, policy = judgement.tasks, judgement.policy
    unsure = (rows["status"] == SETTLED) & (rows["confidence"] < policy.settles_at) & (not judgement.review.target_met)
    given_up = rows["status"].isin([NEEDS_EXPERT, DOUBTFUL]) & (rows["votes"] < policy.max_votes)
    if policy.confidence is None:  # most tasks are doubtful, and would close whatever they were before
        given_up &= ~(gain_of_a_vote(rows["stake"].to_numpy(float), rows["votes"].to_numpy(int)) < policy.price)
    columns = (rows.loc[unsure | given_up, name].tolist() for name in ("task", "question", "status", "votes"))
    return list(zip(*columns, strict=True))


def controls_overlap(form: Form, policy: Policy, record: Record) -> bool:
    """Whether we open and close the project's tasks."""
    return record.connected and policy.reopen and bool(judged_form(form, policy).questions)


def still_asked(asked: Mapping[int, int], tasks: Sequence[Task]) -> dict[int, int]:
    """`asked` has the number of annotations that each task is to reach."""
    wanted = (task for task in tasks if task.id in asked)
    return {int(task.id): asked[int(task.id)] for task in wanted if len(task.submitted) < asked[int(task.id)]}


def spare_votes(judgement: Judgement) -> int | None:
    """What is left of the budget once every open task has its votes. None without a budget."""
    budget = judgement.policy.budget
    return None if budget is None else max(budget - judgement.spent - int(judgement.statuses["wanted"].sum()), 0)


def _hold_open(judgement: Judgement, tasks: Sequence[Task], asked: Mapping[int, int]) -> Judgement:
    """Keep tasks open for the extra vote that a lead asked for, within the budget, unless an expert has answered."""
    if not asked or not judgement.policy.reopen:
        return judgement
    statuses, rows = judgement.statuses.copy(), judgement.tasks.copy()
    closed = set(statuses.index[statuses["wanted"] == 0]) - set(rows.loc[rows["gold"], "task"])
    held = [task for task in still_asked(asked, tasks) if task in closed][: spare_votes(judgement)]
    statuses.loc[held, ["status", "wanted", "exhausted"]] = [NEEDS_VOTES, 1, False]
    rows.loc[rows["task"].isin(held), "status"] = NEEDS_VOTES
    return replace(judgement, statuses=statuses, tasks=rows)


def _read_earlier(prediction: str) -> list[tuple[str, Earlier]]:
    return [
        (question, Earlier(str(meta.get("status")), meta.get("votes", 0), meta.get("verdict")))
        for question, meta in metas(json.decode(prediction)).items()
    ]


def _still_served(judgement: Judgement, people: Sequence[Person], team: Team) -> Iterator[str]:
    """An exclusion sets votes aside, but it cannot keep anybody out of the label stream."""
    answers = judgement.answers
    wasted = answers[answers["reason"].isin([EXCLUDED, LATE])].groupby("worker", sort=False)["annotation"].nunique()
    if (judgement.statuses["status"] == "settled").all():
        return
    budget = "" if judgement.policy.budget is None else " and spend the budget"
    for person in people:
        if person.id in wasted.index and person.id in team.annotators and person.last_active:
            yield (
                f"{person.name} is set aside, but Label Studio still serves them tasks. Their annotations "
                f"({wasted[person.id]:,} so far) take slots{budget}. Ask them to stop."
            )


def _advice(judgement: Judgement, tasks: Sequence[Task], team: Team, record: Record) -> Iterator[str]:
    """Why tasks wait for votes that may never come."""
    policy, statuses = judgement.policy, judgement.statuses
    waiting = statuses["status"].isin(["collecting", "needs_votes"])
    too_few_vote = team.bystanders and len(team.annotators) < policy.min_votes
    if not (record.connected and policy.reopen):
        collecting = statuses.index[statuses["status"] == "collecting"]
        if closed := len({task.id for task in tasks if task.is_labeled}.intersection(collecting)):
            yield (
                f"Tasks finished in Label Studio with fewer than {policy.min_votes} votes: {closed:,}. "
                "They cannot settle. Lower min_votes, or run `crowdjury connect` to reopen them."
            )
    elif policy.budget is not None and judgement.spent >= policy.budget and waiting.any():
        over = f", with {judgement.spent - policy.budget:,} more" if judgement.spent > policy.budget else ""
        yield f"The budget of {policy.budget:,} is spent{over}. Raise it for the {waiting.sum():,} still wanting votes."
    elif too_few_vote and waiting.any() and all(task.annotations for task in tasks):
        yield (
            f"People who vote here: {len(team.annotators)}, and min_votes is {policy.min_votes}. "
            "If nobody else is coming, lower it."
        )
