"""The ML backend's four routes."""

from typing import Any, TypeVar

import msgspec
from flask import Blueprint, current_app, request
from werkzeug.exceptions import BadRequest

from crowdjury.server.backend import Backend, Event, Predict, Setup

Body = TypeVar("Body")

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
    return backend().webhook(read_body(Event))


def read_body(shape: type[Body]) -> Body:
    try:
        return msgspec.json.decode(request.get_data(), type=shape)
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        raise BadRequest(f"The body is not what Label Studio sends to {request.path}: {error}.") from None
    except RecursionError:
        raise BadRequest("The body is nested too deeply.") from None
