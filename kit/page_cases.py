"""Simulated projects for the tests of the pages, each judged once."""

import html
import json
import re
from dataclasses import replace
from functools import cache

import msgspec

from crowdjury.judge.ballots import collect_ballots
from crowdjury.judge.pipeline import judge
from crowdjury.judge.review import add_review, next_reviews
from crowdjury.labelstudio.config import parse_config
from crowdjury.model.policy import make_policy
from crowdjury.model.tasks import Annotation, Item, Task
from crowdjury.readmodel.result import build
from kit import projects
from kit.projects import ANSWER_CONFIG, LABEL_CONFIG, Project, item

MARKUP = '"></script><b id=leak>$\\frac{$ {{7*7}} 名'
EXPERT = 50


def vote(worker, value, control="sentiment", **more):
    kind = "pairwise" if value in ("left", "right") else "choices"
    return Annotation(0, worker, "", (item(control, kind, value),), **more)


def with_votes(task, *votes):
    return msgspec.structs.replace(task, annotations=(*task.annotations, *votes))


class Reviewed(Project):
    """Twenty tasks were drawn for the review. The expert has answered sixteen, and four wait."""

    def judge(self):
        form, policy = parse_config(self.config), make_policy(self.policy)
        ballots = replace(collect_ballots(self.tasks, form), names=self.names)
        draws = next_reviews(judge(ballots, policy), 20)
        answered = [Task(task, {}, (vote(EXPERT, "Positive"),)) for task in draws["task"][:16]]
        answers = collect_ballots(answered, form).answers
        return judge(add_review(ballots, draws.assign(done=draws.index < 16), answers), policy)


def cycle():
    """Everyone says that apple beats berry and berry beats cherry. In task 3, two of three put cherry over apple."""
    shown = [("apple", "berry", "LLLLLLL"), ("berry", "cherry", "LLLLLLL"), ("cherry", "apple", "LLR")]
    tasks = [
        Task(
            number,
            {"prompt": "Which is sweeter?", "answer1": left, "answer2": right},
            tuple(vote(worker, "left" if side == "L" else "right", "better") for worker, side in enumerate(sides, 1)),
        )
        for number, (left, right, sides) in enumerate(shown, 1)
    ]
    return Project("Fruit", ANSWER_CONFIG, tasks, {})


def two_questions():
    """Long items ranked within long prompts, and a label with a class called "task" on the same tasks."""
    extra = '<Choices name="kind" toName="a"><Choice value="task"/><Choice value="NA"/></Choices></View>'
    tasks = []
    for number in range(1, 19):
        prompt = f"Prompt {number % 3}, " + "at length " * 10
        data = {f"answer{side}": f"Essay {(number // 3 + side) % 4}, " + "at length " * 10 for side in (1, 2)}
        answers = (item("better", "pairwise", "left"), item("kind", "choices", "task" if number % 2 else "NA"))
        votes = tuple(Annotation(0, worker, "", answers[: 1 + (number > 1)]) for worker in (1, 2, "unknown"))
        tasks.append(Task(number, data | {"prompt": prompt}, votes))
    return Project("Essays", ANSWER_CONFIG.replace("</View>", extra), tasks, {1: "annotator-01"})


def marked_up():
    """Every text that a person can choose is markup."""
    project = projects.ranking(200, items=8)

    def spoil(task):
        names = {field: task.data[field] + MARKUP for field in ("name_a", "name_b")}
        return msgspec.structs.replace(task, data=task.data | names | {"image_b": f"javascript:{MARKUP}"})

    names = {worker: f"{MARKUP}{worker}" for worker in project.names}
    return replace(project, title=MARKUP, tasks=[*map(spoil, project.tasks)], names=names)


NOTE_CONFIG = LABEL_CONFIG.replace("</View>", '<TextArea name="note" toName="text"/></View>')


def note(text):
    return Item("note", "textarea", json.dumps({"text": [text]}))


def noted():
    """The first annotator of every twentieth task left a note. The budget is short."""
    project = projects.labels(200)

    def with_note(task):
        if task.id % 20 or not task.annotations:
            return task
        first, *rest = task.annotations
        written = note(MARKUP if task.id == 40 else "Guideline unclear")
        first = msgspec.structs.replace(first, items=(*first.items, written))
        return msgspec.structs.replace(task, annotations=(first, *rest))

    policy = {"budget": 880, "cost_per_hour": 18}
    return replace(project, config=NOTE_CONFIG, tasks=[*map(with_note, project.tasks)], policy=policy)


def unvoted():
    project = projects.ranking(6)
    return replace(project, tasks=[Task(task.id, task.data) for task in project.tasks])


CASES = {
    "labels": lambda: projects.labels(400),
    "reviewed": lambda: Reviewed(**vars(projects.labels(120))),
    "ranking": lambda: projects.ranking(260, items=60),
    "groups": lambda: projects.ranking(150, items=84, groups=12),
    "preferences": lambda: projects.preferences(60),
    "leaderboard": lambda: projects.leaderboard(60),
    "evaluation": projects.evaluation,
    "majority": lambda: replace(projects.labels(30), policy={"questions": {"sentiment": {"engine": "majority"}}}),
    "cycle": cycle,
    "noted": noted,
    "two questions": two_questions,
    "marked up": marked_up,
    "no votes": unvoted,
    "no tasks": lambda: Project("Empty", LABEL_CONFIG, [], {}),
    "no questions": lambda: replace(projects.labels(5), config='<View><DateTime name="note" toName="text"/></View>'),
}


@cache
def case(name):
    """A project and its judgement."""
    project = CASES[name]()
    return project, project.judge()


def publish(redis, name, number=1, **state):
    project, judgement = case(name)
    return project.publish(redis, number, judgement, **state)


def people(judgement):
    return {row["worker"]: row for row in build(judgement)[0].select("people", "WHERE number = 0")}


def flags(judgement):
    return {worker: {title for title, _ in row["flags"]} for worker, row in people(judgement).items() if row["flags"]}


def words(response, status=200):
    assert response.status_code == status
    return " ".join(html.unescape(re.sub(r"<[^>]+>", " ", response.text)).split())
