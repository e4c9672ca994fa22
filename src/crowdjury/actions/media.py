"""Read the files that Label Studio holds for a project's tasks."""

from functools import partial
from urllib.parse import quote

from crowdjury.kinds.media import Media, stored_file
from crowdjury.labelstudio.http import Connection, LabelStudioError


def studio_media(client: Connection, otherwise: Media) -> Media:
    """A file on any other server is never fetched, so a task's data cannot send us or our token anywhere."""
    return Media(lambda address: otherwise.read(address) or _fetch(client, address))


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
