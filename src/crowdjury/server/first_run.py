"""The part of the first page that says what to do next, and lists the projects that could be connected."""

from collections.abc import Collection
from functools import partial

from markupsafe import Markup

from crowdjury.live.jobs.survey import ask_for_survey, last_survey
from crowdjury.report.rendering import render
from crowdjury.server.frame import link, no_worker, studio_address
from crowdjury.server.guards import why_read_only
from crowdjury.server.routes import backend


def first_run(known: Collection[int]) -> Markup:
    settings, redis, idle = backend().settings, backend().redis, no_worker()
    if not idle:
        ask_for_survey(redis)
    survey = None if idle else last_survey(redis)
    return render(
        "desk/first_run.html",
        # A server may well have no token, as long as its workers do.
        no_token=idle and not settings.label_studio_api_key and not known,
        no_worker=idle,
        survey=survey,
        others=[each for each in survey.projects if each.id not in known] if survey else [],
        first=not known,
        studio=studio_address(),
        studio_url=settings.label_studio_url,
        read_only=why_read_only(settings),
        connect=partial(link, view="act", action="connect"),
    )
