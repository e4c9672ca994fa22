"""What `label-studio-ml start backend [--port N] [--host H]` runs.

label-studio-ml's app answers /predict and /webhook through model.py. Ours answers the rest, the dashboard included.
"""

import argparse
import os
from collections.abc import Iterable
from typing import Any

import label_studio_ml.model
import msgspec
from label_studio_ml.api import init_app
from model import CrowdJury

from crowdjury.cli.services import check_port, print_dashboard, service_settings
from crowdjury.errors import UserError
from crowdjury.labelstudio.tasks import MODEL_VERSION
from crowdjury.server.app import Wsgi, create_app, guard
from crowdjury.server.backend import Predict
from crowdjury.server.gunicorn import Server
from crowdjury.server.routes import read_body, read_events
from crowdjury.settings import Settings


def build(settings: Settings) -> Wsgi:
    os.environ["LABEL_STUDIO_ML_BACKEND_V2"] = "true"  # its functions disagree on this switch's default
    ours, theirs = create_app(settings), init_app(model_class=CrowdJury)
    if manager := getattr(label_studio_ml.model, "LabelStudioMLManager", None):  # 2.x has none
        manager.create(version=MODEL_VERSION)
    model = CrowdJury()
    # Its own hooks load every body whole, and in 2.x ask for a login that Label Studio's webhooks never bring.
    theirs.before_request_funcs.clear()
    guard(theirs, settings)

    def webhook() -> dict[str, Any]:
        for event in read_events(ours.extensions["crowdjury"]):
            model.process_event("", msgspec.to_builtins(event))
        return {"status": "queued"}

    def predict() -> dict[str, Any]:
        call = msgspec.to_builtins(read_body(Predict))
        return {"results": model.predict(call["tasks"], project=call["project"]), "model_version": MODEL_VERSION}

    # Its own webhook drops deletions. In 1.x it also forks for every event, and writes the body, with tokens, to disk.
    # Its own /predict turns every refusal into a 500 with a traceback.
    theirs.view_functions.update(webhook=webhook, _predict=predict)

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
        server = Server(check_port(chosen), chosen.port, build(chosen))
        print_dashboard(chosen)
        server.run()
    except UserError as error:
        raise SystemExit(f"Error: {error}") from None
