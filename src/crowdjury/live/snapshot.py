"""Judge a project's tasks as the job does. The commands that read a whole project use this too."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace

from crowdjury.judge.audit import Claim
from crowdjury.judge.ballots import collect_ballots
from crowdjury.judge.judgement import Judgement
from crowdjury.judge.project import judge
from crowdjury.judge.statuses import Earlier
from crowdjury.labelstudio.client import Person
from crowdjury.labelstudio.params import Record
from crowdjury.labelstudio.predictions import metas
from crowdjury.labelstudio.questions import Form
from crowdjury.labelstudio.tasks import Id, Task
from crowdjury.live.team import Team
from crowdjury.settings import Policy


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
) -> Judgement:
    ballots = replace(
        collect_ballots(tasks, form),
        names={person.id: person.name for person in people},
        emails={person.id: person.email for person in people},
    )
    earlier = {
        (task.id, question): Earlier(str(meta.get("status")), meta.get("votes", 0), meta.get("verdict"))
        for task in tasks
        if task.ours
        for question, meta in metas(task.ours[0].result).items()
    }
    judgement = judge(
        ballots,
        policy,
        pool=team.pool(waited),
        earlier=earlier,
        claims=[Claim(*claim) for claim in record.audit],
        stalled=stalled,
    )
    statuses = judgement.statuses
    if team.bystanders:  # one of them may yet come, and can only join through an open task
        gold = judgement.tasks.loc[judgement.tasks["gold"], "task"]
        short = (statuses["status"] == "settled") & (statuses["votes"] < policy.min_votes) & ~statuses.index.isin(gold)
        statuses = statuses.assign(exhausted=statuses["exhausted"] | short)
    return replace(
        judgement, statuses=statuses, warnings=(*judgement.warnings, *_advice(judgement, tasks, team, record))
    )


def _advice(judgement: Judgement, tasks: Sequence[Task], team: Team, record: Record) -> Iterator[str]:
    """Why tasks wait for votes that may never come."""
    policy, statuses = judgement.policy, judgement.statuses
    waiting = statuses["status"].isin(["collecting", "needs_votes"])
    if not (record.connected and policy.reopen):
        collecting = statuses.index[statuses["status"] == "collecting"]
        if closed := len({task.id for task in tasks if task.is_labeled}.intersection(collecting)):
            yield (
                f"Tasks finished in Label Studio with fewer than {policy.min_votes} votes: {closed:,}. "
                "They cannot settle. Lower min_votes, or let `crowdjury connect` reopen them."
            )
    elif policy.budget is not None and judgement.spent >= policy.budget and waiting.any():
        over = f", with {judgement.spent - policy.budget:,} more" if judgement.spent > policy.budget else ""
        yield f"The budget of {policy.budget:,} is spent{over}. Raise it for the {waiting.sum():,} still wanting votes."
    elif team.bystanders and waiting.any() and all(task.annotations for task in tasks):
        yield (
            f"People who vote here: {len(team.annotators)}, and min_votes is {policy.min_votes}. "
            "If nobody else is coming, lower it."
        )
