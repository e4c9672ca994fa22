"""What Redis holds for a project. All of it can be rebuilt from Label Studio and the record."""

from collections.abc import Callable, Iterable
from typing import Any

import msgspec
from msgspec.structs import force_setattr
from redis import Redis
from redis.client import Pipeline

from crowdjury.live.stored.state import FORMAT, State
from crowdjury.model.tasks import Id, Task, TaskData
from crowdjury.settings import Settings

PROJECTS = "crowdjury:projects"
DISCOVERY_ERROR = "crowdjury:discovery_error"  # why the search for our projects fails, such as a wrong token
STEP = 5000  # tasks

_decode_tasks = msgspec.json.Decoder(list[Task]).decode
Commands = Callable[[Pipeline], object]


class LostLockError(Exception):
    """The job no longer holds its project, and must write nothing more."""


def connect_redis(settings: Settings, timeout: float | None = None) -> Redis:
    return Redis.from_url(settings.redis_address, socket_timeout=timeout, socket_connect_timeout=timeout or 5)


def known_projects(redis: Redis) -> list[int]:
    members: Any = redis.smembers(PROJECTS)
    return sorted(map(int, members))


class Store:
    """One project's keys. Only the job that holds the project's lock writes them."""

    def __init__(self, redis: Redis, project: int, lock_token: str | None = None) -> None:
        self.redis: Any = redis
        self.project = project
        self._lock_token = lock_token

    def key(self, name: str) -> str:
        return f"crowdjury:project:{self.project}:{name}"

    def state(self) -> State | None:
        """None when there is none, or none of our format."""
        try:
            state = msgspec.json.decode(self.redis.get(self.key("state")) or b"", type=State)
        except msgspec.DecodeError:
            return None
        if state.format == 2:  # its mirror does not say where answers came from
            state.format, state.mirror.full_read_after, state.mirror.full_read_is_routine = FORMAT, 0, False
        return state if state.format == FORMAT else None

    def data(self, ids: Iterable[Id]) -> dict[Id, dict[str, Any]]:
        """The fields of the mirrored tasks among `ids`."""
        rows = filter(None, self.redis.hmget(self.key("tasks"), wanted) if (wanted := list(ids)) else [])
        return {task.id: task.data for task in map(msgspec.json.Decoder(TaskData).decode, rows)}

    def tasks(self, ids: Iterable[Id] | None = None) -> list[Task]:
        """The mirrored tasks among `ids`, or all of them, in order of id."""
        wanted, tasks, seen = sorted(self.task_ids() if ids is None else set(ids)), [], dict[Any, Any]()
        for start in range(0, len(wanted), STEP):  # so that Redis goes on answering
            rows = self.redis.hmget(self.key("tasks"), wanted[start : start + STEP])
            tasks += _deduplicated(_decode_tasks(b"[" + b",".join(filter(None, rows)) + b"]"), seen)
        return tasks

    def task_ids(self) -> set[int]:
        return set(map(int, self.redis.hkeys(self.key("tasks"))))

    def changed_since(self, time: float, most: int = -1) -> list[int]:
        """Tasks that the last full fit has not seen as they are now, and that changed after `time`."""
        return list(map(int, self.redis.zrangebyscore(self.key("changed"), f"({time!r}", "+inf", 0, most)))

    def changed_count(self) -> int:
        return self.redis.zcard(self.key("changed"))

    def first_change(self) -> float:
        return min((at for _, at in self.redis.zrange(self.key("changed"), 0, 0, withscores=True)), default=0)

    def forgetting_changes(self, until: float) -> Commands:
        return lambda pipeline: pipeline.zremrangebyscore(self.key("changed"), 0, until)

    def save(
        self, state: State, tasks: Iterable[Task] = (), deleted: Iterable[Id] = (), to_judge: Iterable[Id] = ()
    ) -> None:
        """Store the state together with the changes to the mirror that it accounts for."""
        changed: dict[Any, float] = dict.fromkeys(to_judge, state.mirror.changed_at)
        rows, gone = {task.id: msgspec.json.encode(task) for task in tasks}, list(deleted)

        def commands(pipeline: Pipeline) -> None:
            pipeline.set(self.key("state"), msgspec.json.encode(state))
            pipeline.sadd(PROJECTS, self.project)
            if rows:
                pipeline.hset(self.key("tasks"), mapping=rows)
            if gone:
                pipeline.hdel(self.key("tasks"), *map(str, gone))
            if changed:
                pipeline.zadd(self.key("changed"), changed)

        self.write(commands)

    def forget(self) -> None:
        keys = list(self.redis.scan_iter(self.key("*"), count=1000))

        def commands(pipeline: Pipeline) -> None:
            pipeline.srem(PROJECTS, self.project)
            if keys:
                pipeline.unlink(*keys)

        self.write(commands)

    def write(self, *commands: Commands) -> None:
        """Run `commands` as one transaction, and only while the job still holds its lock."""

        def guarded(pipeline: Pipeline) -> None:
            self.check_lock(pipeline)
            pipeline.multi()
            for each in commands:
                each(pipeline)

        self.redis.transaction(guarded, lock_key(self.project))

    def check_lock(self, redis: Any = None) -> None:
        if (
            self._lock_token
            and (self.redis if redis is None else redis).get(lock_key(self.project)) != self._lock_token.encode()
        ):
            raise LostLockError


def _deduplicated(tasks: list[Task], seen: dict[Any, Any]) -> list[Task]:
    """A million votes hold only a few different results, so each is kept once."""
    for task in tasks:
        for annotation in task.annotations:
            force_setattr(annotation, "items", seen.setdefault(annotation.items, annotation.items))
        for prediction in task.ours:
            force_setattr(prediction, "text", seen.setdefault(prediction.text, prediction.text))
    return tasks


def lock_key(project: int) -> str:
    return f"crowdjury:lock:{project}"
