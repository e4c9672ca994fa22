"""What Label Studio asks of an ML backend. Each answer comes from Redis: no engine runs and nothing is fetched."""

import hashlib
import re
from typing import Annotated, Any

import msgspec
from redis import Redis
from werkzeug.exceptions import BadRequest, Forbidden

from crowdjury.labelstudio.predictions import NewPrediction, metas
from crowdjury.labelstudio.tasks import MODEL_VERSION
from crowdjury.live.jobs.queue import ProjectQueue
from crowdjury.live.stored.store import Store
from crowdjury.settings import Settings

Number = Annotated[int, msgspec.Meta(ge=1, le=2**53)]


# Bodies carry tokens and task data. Only these fields are ever taken out of one.
class Row(msgspec.Struct):
    id: Number


class Setup(msgspec.Struct):
    project: str | int | float
    extra_params: Any = None


class AskedTask(Row):
    is_labeled: bool | None = None


class Predict(msgspec.Struct):
    project: str | int | float
    tasks: list[AskedTask]


class Event(msgspec.Struct):
    project: Row


class Backend:
    def __init__(self, settings: Settings, redis: Redis) -> None:
        self.settings, self.redis = settings, redis

    def health(self) -> dict[str, Any]:
        self.redis.ping()
        return {"status": "UP", "model_version": MODEL_VERSION}

    def setup(self, call: Setup) -> dict[str, Any]:
        digest = hashlib.sha256(msgspec.json.encode(call.extra_params)).hexdigest()
        ProjectQueue(self.redis, self._project(call.project)).saw_setup(digest)
        return {"model_version": MODEL_VERSION}

    def predict(self, call: Predict) -> list[Any]:
        """An entry a task. "Nothing yet" must be [], because Label Studio fails on null."""
        store = Store(self.redis, self._project(call.project))
        state = store.state()
        mirrored = {task.id: task for task in store.tasks(task.id for task in call.tasks)} if state else {}
        results: list[Any] = []
        for asked in call.tasks:
            task = mirrored.get(asked.id)
            stored = task.ours[0] if task and task.ours and metas(task.ours[0].result) else None
            finished = task and task.is_labeled and asked.is_labeled is not False
            # Label Studio asks while an annotator waits, and would pre-select what we say.
            results.append(NewPrediction(stored.score, stored.result).body() if stored and finished else [])
        if any(results):  # Label Studio stores the answer, perhaps beside the original
            ProjectQueue(self.redis, store.project).add()
        return results

    def webhook(self, event: Event) -> dict[str, Any]:
        ProjectQueue(self.redis, self._project(event.project.id)).saw_webhook()
        return {"status": "queued"}

    def _project(self, uid: str | float) -> int:
        found = re.fullmatch(r"([1-9][0-9]{0,14})(\.[0-9]+)?", str(uid))
        if not found:
            raise BadRequest(
                '`project` must be a project\'s number, or "number.creation-time" as Label Studio sends it.'
            )
        if not self.settings.allows(project := int(found[1])):
            raise Forbidden(f"Project {project} is not in CROWDJURY_ALLOWED_PROJECTS.")
        return project
