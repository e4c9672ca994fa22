"""A simulated crowd that votes through Label Studio's real label stream."""

import random
import threading
import time
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from kit.studio import User

Result = list[dict[str, Any]]
# (annotator's number, task, their own random numbers) -> the result, or None to skip
Behaviour = Callable[[int, Mapping[str, Any], random.Random], Result | None]


def label_until_done(
    crowd: Sequence[User],
    project: int,
    answer: Behaviour,
    finished: Callable[[], bool],
    *,
    pause: float = 0.0,
) -> None:
    """Everybody labels at once. "No more tasks" often comes too early, so they ask again until `finished()`."""
    stop = threading.Event()

    def work(number: int) -> None:
        user = crowd[number]
        while not stop.is_set():
            if (task := user.next_task(project)) is None:
                stop.wait(random.uniform(2, 8))  # an empty answer costs Label Studio as much as a task
                continue
            # Seeded by person and task, so that the order of serving changes nobody's answer.
            chance = random.Random(f"{number} {task['inner_id']}")
            stop.wait(pause * chance.uniform(0.5, 1.5))
            result = answer(number, task, chance)
            user.submit(
                task["id"], result or [], was_cancelled=result is None, lead_time=round(chance.uniform(2, 9), 1)
            )

    with ThreadPoolExecutor(len(crowd)) as pool:
        workers = [pool.submit(work, number) for number in range(len(crowd))]
        try:
            while not any(worker.done() for worker in workers) and not finished():
                time.sleep(1)
        finally:
            stop.set()
        for worker in workers:
            worker.result()
