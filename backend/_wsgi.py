"""What `label-studio-ml start backend [--port N] [--host H]` runs.

label-studio-ml's app answers /predict and /webhook through model.py. Ours answers the rest, the dashboard included.
"""

import argparse
import os
from collections.abc import Iterable
from typing import Any

import msgspec
from flask import request
from label_studio_ml.api import init_app
from label_studio_ml.model import LabelStudioMLManager
from model import CrowdJury

from crowdjury.cli.services import check_port, service_settings
from crowdjury.errors import UserError
from crowdjury.labelstudio.tasks import MODEL_VERSION
from crowdjury.server.app import Wsgi, create_app, guard
from crowdjury.server.backend import Event, Predict
from crowdjury.server.gunicorn import Server
from crowdjury.server.routes import read_body
from crowdjury.settings import Settings


def build(settings: Settings) -> Wsgi:
    os.environ["LABEL_STUDIO_ML_BACKEND_V2"] = "true"  # its functions disagree on this switch's default
    ours, theirs = create_app(settings), init_app(model_class=CrowdJury)
    model = LabelStudioMLManager.create(version=MODEL_VERSION).model
    guard(theirs, settings)
    # Its own view forks for every event, and writes the body, tokens included, to disk.
    theirs.view_functions["webhook"] = lambda: model.process_event("", msgspec.to_builtins(read_body(Event)))

    @theirs.before_request
    def refuse_malformed() -> None:
        if request.path == "/predict":
            read_body(Predict)

    def app(environ: dict[str, Any], start_response: Any) -> Iterable[bytes]:
        return (theirs if environ["PATH_INFO"] in ("/predict", "/webhook") else ours)(environ, start_response)

    return app


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description="crowdjury under label-studio-ml")
    parser.add_argument("-p", "--port", type=int)
    parser.add_argument("--host")
    flags = parser.parse_args()
    try:
        chosen = service_settings(flags.host, flags.port)
        check_port(chosen)
        Server(chosen, build(chosen)).run()
    except UserError as error:
        raise SystemExit(f"Error: {error}") from None
