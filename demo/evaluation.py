"""The demo's evaluation: four simulated models answer 60 prompts, and the crowd votes until one has won."""

import re
from collections.abc import Sequence

from crowdjury.live.stored.results import summary
from crowdjury.live.stored.store import Store
from kit.crowd import label_until_done
from kit.evaluation import Contest
from kit.stack import Stack
from kit.studio import User

TITLE = "Which model answers best?"
CONTEST = Contest({"alder": 0.5, "birch": 4, "cedar": 0, "damson": -1}, answer_sd=1)


def start(stack: Stack) -> int:
    file = CONTEST.write(stack.folder.absolute() / "answers.csv", CONTEST.models)
    said = stack.run("evaluate", file, "--title", TITLE, "--yes")
    stack.settle(project := int(re.findall(r"Project (\d+) is ready", said)[0]))
    return project


def vote(stack: Stack, project: int, crowd: Sequence[User]) -> str:
    """Until the queue runs out. Returns the result in words."""
    while stack.completion(project).open:
        label_until_done(crowd, project, CONTEST.answer, lambda: not stack.completion(project).open, pause=1.5)
        stack.settle(project)
    judged = summary(Store(stack.redis, project))
    assert judged and judged.evaluation
    return f"{TITLE!r} took {judged.spent} votes. {judged.evaluation.headline}. {judged.evaluation.words[0]}"
