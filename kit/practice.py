"""Projects with a practice, judged as the live job judges them."""

from collections.abc import Iterable, Mapping, Sequence

from crowdjury.judge.review import next_reviews
from crowdjury.labelstudio.client import Person
from crowdjury.labelstudio.config import parse_config
from crowdjury.labelstudio.record import Copies, ExpertAnswer, Record
from crowdjury.live.judgement.judging import judge_tasks
from crowdjury.live.judgement.team import Team
from crowdjury.model.judgement import Judgement
from crowdjury.model.policy import make_policy
from crowdjury.model.tasks import Annotation, Task
from kit.projects import item

EXPERT = 0


def config(classes: Iterable[object]) -> str:
    choices = "".join(f'<Choice value="{name}"/>' for name in classes)
    return f'<View><Text name="text" value="$text"/><Choices name="label" toName="text">{choices}</Choices></View>'


def answer(worker: int, label: object, number: int = 0) -> Annotation:
    return Annotation(number, worker, "", (item("label", "choices", str(label)),))


def task(number: int, votes: Iterable[tuple[int, object]]) -> Task:
    return Task(number, {"text": f"text {number}"}, tuple(answer(*vote) for vote in votes))


def practised(tasks: Sequence[int], answers: Mapping[int, Sequence[object]]) -> dict[str, Copies]:
    """For `Record.copies`. Each person's labels are for the first of the `tasks`."""
    given = {
        str(task): [answer(who, own[at]) for who, own in answers.items() if own[at:]] for at, task in enumerate(tasks)
    }
    return {"practice": Copies(2, {str(task): task for task in tasks}, given)}


def judged(tasks: Sequence[Task], labeling_config: str, record: Record | None = None, **policy: object) -> Judgement:
    record = record or Record()
    rows = [*(row for each in tasks for row in each.annotations)]
    rows += [row for kept in record.copies.values() for given in kept.answers.values() for row in given]
    people = [Person(who, f"person-{who}", f"{who}@example.com", "") for who in sorted({row.worker for row in rows})]
    rules = make_policy({"experts": [str(EXPERT)], **policy})
    team = Team(frozenset(row.worker for each in tasks for row in each.annotations))
    return judge_tasks(tasks, parse_config(labeling_config), rules, record=record, people=people, team=team)


def with_draws(record: Record, judgement: Judgement, truth: Mapping[int, object], size: int, **how: object) -> dict:
    """The record's fields once the expert has answered so many more of the review's tasks."""
    drawn = next_reviews(judgement, size, **how)
    draws = dict(zip(drawn["draw"].tolist(), drawn["task"].tolist(), strict=True))
    answers = [ExpertAnswer(task, answer(EXPERT, truth[task], task), draw) for draw, task in draws.items()]
    return {"draws": record.draws | draws, "answers": [*record.answers, *answers]}
