"""The simulated annotators and the expert, who carry on through every fault and note what they have submitted."""

import random
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import requests

from benchmarks.live.projects import TEAM
from benchmarks.live.soak import work
from kit.stack import Stack
from kit.studio import User

HISTORY = 200  # tasks that have three votes at the start
BATCH = 20  # tasks are imported whenever fewer than this many are open
THINKING, HURRYING, EXPERT_THINKING = 28.0, 5.0, 60.0  # seconds for a task
SKIPS = 0.03


@contextmanager
def despite_faults() -> Iterator[None]:
    """Label Studio may be restarting, or its SQLite may be locked. A person just tries again."""
    try:
        yield
    except requests.RequestException:
        pass
    except RuntimeError as error:
        if " answered 5" not in str(error):
            raise


class People:
    def __init__(self, stack: Stack) -> None:
        self.stack, studio = stack, stack.studio
        self.team, self.expert = [studio.user(name) for name in TEAM], studio.user("expert")
        ids = [user.id for user in self.team]
        tasks = [work.task(number, ids if number < HISTORY else ()) for number in range(HISTORY + BATCH)]
        self.project, self.review = studio.create_project("Soak", work.CONFIG, tasks, maximum_annotations=3), None
        kept = ("show_collab_predictions", "maximum_annotations", "skip_queue")
        self.settings = {key: value for key, value in self.details().items() if key in kept}  # before `connect`
        # Annotations as Label Studio confirmed them, and submissions that may or may not have been stored.
        self.confirmed = {row["id"]: row for task in studio.tasks(self.project) for row in task["annotations"]}
        self.unconfirmed: list[tuple[int, int, Any]] = []
        self.imported = len(self.confirmed)
        self.importing = True
        self.closing, self.stop = threading.Event(), threading.Event()  # to finish the open tasks; to go home

    @property
    def thinking(self) -> float:
        return HURRYING if self.closing.is_set() else THINKING

    def details(self) -> dict[str, Any]:
        return self.stack.studio.lead.call("GET", f"/api/projects/{self.project}/")

    def annotate(self, who: int) -> None:
        while not self.stop.is_set():
            with despite_faults():
                self._answer_next(self.team[who], self.project, who, work.SKILLS[who], self.thinking)
            self.stop.wait(random.uniform(0.1, 0.4) * max(self.thinking, 10))

    def answer_review(self) -> None:
        while not self.stop.wait(5):
            self.review = self.review or self.stack.state(self.project).project.record.review
            if self.review and not self.closing.is_set():
                with despite_faults():
                    self._answer_next(self.expert, self.review, "expert", 1, EXPERT_THINKING)

    def import_tasks(self) -> None:
        while not self.stop.wait(15):
            with despite_faults():
                size = (details := self.details())["task_number"]
                if self.importing and not self.closing.is_set() and size - details["finished_task_number"] < BATCH:
                    tasks = [work.task(number) for number in range(size, size + BATCH)]
                    self.stack.studio.lead.call("POST", f"/api/projects/{self.project}/import", tasks)

    def _answer_next(self, user: User, project: int, who: object, skill: float, seconds: float) -> None:
        if not (task := user.next_task(project)):
            return
        number = task["data"]["number"]
        self.stop.wait(seconds := random.uniform(0.5, 1) * seconds)
        skips = random.Random(f"skip {who} {number}").random() < SKIPS
        result = [] if skips else work.answer(number, who, skill)
        self.unconfirmed.append(attempt := (task["id"], user.id, result))
        row = user.submit(task["id"], result, was_cancelled=skips, lead_time=round(seconds, 1))
        self.confirmed[row["id"]] = row
        self.unconfirmed.remove(attempt)
