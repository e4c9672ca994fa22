"""crowdjury as a label-studio-ml model, for teams that run `label-studio-ml start backend`."""

from functools import cache
from typing import Any

import msgspec
from label_studio_ml.model import LabelStudioMLBase

from crowdjury.labelstudio.tasks import MODEL_VERSION
from crowdjury.live.stored.store import connect_redis
from crowdjury.server.app import REDIS_TIMEOUT
from crowdjury.server.backend import Backend, Event, Predict
from crowdjury.settings import load_settings


@cache
def _backend() -> Backend:
    settings = load_settings()
    return Backend(settings, connect_redis(settings, REDIS_TIMEOUT))


class CrowdJury(LabelStudioMLBase):
    """Answers from Redis, as our own server does. The judging happens in `crowdjury worker`."""

    def setup(self) -> None:
        """Only label-studio-ml 2.x calls this."""
        self.set("model_version", MODEL_VERSION)

    def predict(self, tasks: list[dict[str, Any]], context: Any = None, project: Any = None, **_: Any) -> list[Any]:
        """label-studio-ml's own callers name no project, but Label Studio's tasks do."""
        if project is None and not (project := tasks and tasks[0].get("project")):
            return [[] for _ in tasks]
        return _backend().predict(msgspec.convert({"project": project, "tasks": tasks}, Predict))

    def fit(self, event: Any = None, data: Any = None, *_: Any, **__: Any) -> dict[str, Any]:
        """Queue the project's job."""
        return _backend().webhook(msgspec.convert(data, Event))

    def process_event(self, event: str, data: Any, *_: Any) -> dict[str, Any]:
        # The base class passes on only four kinds of event, and no deletion is among them.
        return self.fit(event, data)
