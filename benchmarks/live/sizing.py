"""Redis memory, and a job's time and memory, by project size. Label Studio takes no part: the tasks are simulated."""

import multiprocessing
import resource
import time
from concurrent.futures import ProcessPoolExecutor

from msgspec.structs import replace
from redis import Redis

from benchmarks.live import projects
from crowdjury.labelstudio.config import parse_config
from crowdjury.labelstudio.params import Record
from crowdjury.labelstudio.tasks import read_task
from crowdjury.live import results
from crowdjury.live.judging import judge_tasks
from crowdjury.live.plan import Mode, plan
from crowdjury.live.state import State
from crowdjury.live.store import Store
from crowdjury.live.team import find_team
from crowdjury.model.policy import Policy
from crowdjury.model.tasks import Prediction


def sizing(redis_url: str) -> None:
    redis = Redis.from_url(redis_url)
    for size in (10_000, 100_000):
        redis.flushall()
        empty = redis.info("memory")["used_memory"]
        for step, argument in ((_fill, size), (_job, False), (_job, True)):
            with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as fresh:
                measured = fresh.submit(step, redis_url, argument).result()
        stored = (redis.info("memory")["used_memory"] - empty) / 2**20
        result = redis.memory_usage(Store(redis, 1).key(results.KEY), samples=0) / 2**20
        print(
            f"sizing, {size:,} tasks of 3 votes: Redis {stored:.0f} MB, of which the result {result:.0f} MB; "
            f"a job {measured[0]:.1f} s of CPU and {measured[1]:.0f} MB"
        )
    redis.flushall()


def _fill(redis_url: str, size: int) -> None:
    tasks = []
    for number in range(size):
        raw = projects.task(number, 3, range(1, 9))
        for at, row in enumerate(raw["annotations"]):
            row |= {"id": 3 * number + at, "updated_at": "2026-01-31T12:00:00.000000Z", "lead_time": 4.217}
        tasks.append(read_task(raw | {"id": number + 1}))
    Store(Redis.from_url(redis_url), 1).save(State(), tasks)


def _job(redis_url: str, steady: bool) -> tuple[float, float]:
    """All that a job does besides its requests. The first one leaves the predictions that later ones compare with."""
    store, began = Store(Redis.from_url(redis_url), 1), time.process_time()
    tasks = store.tasks()
    team = find_team(tasks, [], 0, Policy().min_votes)
    judgement = judge_tasks(tasks, parse_config(projects.CONFIG), Policy(), record=Record(), people=[], team=team)
    edits = plan(tasks, judgement, Mode(connected=True, blind=True, steers=False), {})
    results.save(store, judgement)
    if not steady:
        store.save(State(), [replace(edit.task, ours=(Prediction(int(edit.task.id), *edit.write),)) for edit in edits])
    return time.process_time() - began, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
