"""The ML backend's four routes."""

import re
from typing import Any, TypeVar

import msgspec
from flask import Blueprint, current_app, request
from werkzeug.exceptions import BadRequest

from crowdjury.labelstudio.copies import ORIGINAL_HEADER
from crowdjury.live.stored.store import known_projects
from crowdjury.server.backend import Backend, Event, Number, Predict, Row, Setup

Body = TypeVar("Body")

# A webhook carries every task of an import, and names its project after them. It is read a piece at a time.
PIECE_BYTES = 2**20
_PROJECT = re.compile(rb'"project":\s*\{\s*"id":\s*([1-9][0-9]{0,14})\s*[,}]')
_SEAM_BYTES = 200  # of the last piece, for a match that spans two

blueprint = Blueprint("backend", __name__)


def backend() -> Backend:
    """The app's settings and Redis."""
    return current_app.extensions["crowdjury"]


@blueprint.get("/health")
def health() -> dict[str, Any]:
    return backend().health()


@blueprint.post("/setup")
def setup() -> dict[str, Any]:
    return backend().setup(read_body(Setup))


@blueprint.post("/predict")
def predict() -> dict[str, Any]:
    return {"results": backend().predict(read_body(Predict))}


@blueprint.post("/webhook")
def webhook() -> dict[str, Any]:
    for event in read_events(backend()):
        backend().webhook(event)
    return {"status": "queued"}


def read_events(backend: Backend) -> list[Event]:
    """What a webhook tells. A long one is only searched, because Label Studio hangs up after a second."""
    if original := request.headers.get(ORIGINAL_HEADER):
        return [Event(Row(_decode(original.encode(), Number)))]
    piece = _read_piece()
    if len(piece) < PIECE_BYTES:
        return [_decode(piece, Event)]
    named: set[int] = set()
    seam = b""
    while piece:
        if len(named) < 2:
            named.update(map(int, _PROJECT.findall(seam + piece)))
        seam, piece = piece[-_SEAM_BYTES:], _read_piece()
    # Tasks may have a field called "project" too. In doubt every project gets a job, which does no harm.
    projects = named if len(named) == 1 else filter(backend.settings.allows, known_projects(backend.redis))
    return [Event(Row(project)) for project in projects]


def _read_piece() -> bytes:
    piece = b""
    while len(piece) < PIECE_BYTES and (more := request.stream.read(PIECE_BYTES - len(piece))):
        piece += more
    return piece


def read_body(shape: type[Body]) -> Body:
    return _decode(request.get_data(), shape)


def _decode(body: bytes, shape: Any) -> Any:
    try:
        return msgspec.json.decode(body, type=shape)
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        raise BadRequest(f"The body is not what Label Studio sends to {request.path}: {error}.") from None
    except RecursionError:
        raise BadRequest("The body is nested too deeply.") from None
