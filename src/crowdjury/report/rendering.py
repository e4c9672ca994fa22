"""Fill in the templates."""

import re
from functools import cache
from importlib.resources import files
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup, escape

from crowdjury.report import formats

ASSETS = {"style.css": "text/css", "dashboard.js": "text/javascript", "icon.svg": "image/svg+xml"}


def render(template: str, **context: Any) -> Markup:
    return Markup(_environment().get_template(template).render(context))


@cache
def asset(name: str) -> str:
    return (files(__package__) / "assets" / name).read_text("utf-8")


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader(__package__),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    names = ("count", "counted", "percent", "decimal", "duration", "ago", "clip", "abridge", "along")
    environment.filters |= {name: getattr(formats, name) for name in names} | {"message": _message}
    environment.globals |= {"STATUSES": formats.STATUSES, "GAP": formats.GAP}
    return environment


def _message(text: str) -> Markup:
    """Our errors put commands between backticks."""
    return Markup(re.sub(r"`([^`]+)`", r"<code>\1</code>", str(escape(text))))
