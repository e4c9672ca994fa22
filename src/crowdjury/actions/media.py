"""Read the files that Label Studio holds for a project's tasks."""

from functools import partial
from urllib.parse import quote

from crowdjury.kinds.media import Media, stored_file
from crowdjury.labelstudio.client import LabelStudio
from crowdjury.labelstudio.http import Connection, LabelStudioError

TURN_SECONDS = 5  # of reading for a download, before the worker's other jobs have their turn


def studio_media(client: Connection, otherwise: Media) -> Media:
    """A file on any other server is never fetched, so a task's data cannot send us or our token anywhere."""
    return Media(lambda address: otherwise.read(address) or _fetch(client, address))


def read_for_downloads(project: int) -> None:
    """RQ runs this."""
    from crowdjury.live.jobs.job import log_error, worker_settings
    from crowdjury.live.jobs.queue import queue_media
    from crowdjury.live.stored import media
    from crowdjury.live.stored.store import Store, connect_redis

    settings = worker_settings()
    store = Store(connect_redis(settings), project)
    try:
        media.read_wanted(store, studio_media(LabelStudio(settings), Media()), TURN_SECONDS)
    except LabelStudioError as error:  # the next download asks again
        log_error(error, project)
        return
    if media.still_wanted(store):
        queue_media(store.redis, project)


def _fetch(client: Connection, address: str) -> bytes | None:
    if (file := stored_file(address)) is None or file.path == "..":
        return None
    get = partial(client.send, "GET")
    try:
        if file.project:
            return get(f"/data/upload/{file.project}/{quote(file.path)}").content
        return get("/data/local-files/", d=file.path).content
    except LabelStudioError as error:
        if error.status == 401 or error.status >= 500:
            raise
        return None
