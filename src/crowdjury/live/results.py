"""Keep a project's last judgement in Redis, for the dashboard, the API and the downloads."""

from redis.client import Pipeline

from crowdjury.judge.judgement import Judgement
from crowdjury.live.store import Store


def save(store: Store, judgement: Judgement) -> None:
    """Replace the saved result, all at once."""
    names = ("tasks", "workers", "ranking", "pairs", "answers")
    fields = {name: getattr(judgement, name).to_json(orient="values") for name in names}

    def commands(pipeline: Pipeline) -> None:
        pipeline.unlink(store.key("result"))
        pipeline.hset(store.key("result"), mapping=fields)

    store.write(commands)
