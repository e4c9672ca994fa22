"""Judge a project's tasks as the job does. The commands that read a whole project use this too."""

from collections.abc import Collection, Sequence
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
from crowdjury.live.team import pool
from crowdjury.settings import Policy


def judge_tasks(
    tasks: Sequence[Task],
    form: Form,
    policy: Policy,
    *,
    record: Record,
    people: Sequence[Person],
    own_id: int,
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
    return judge(
        ballots,
        policy,
        pool=pool(tasks, people, own_id, policy.min_votes),
        earlier=earlier,
        claims=[Claim(*claim) for claim in record.audit],
        stalled=stalled,
    )
