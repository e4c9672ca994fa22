"""Fill in the templates."""

import base64
import hashlib
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from importlib.resources import files
from typing import Any

from jinja2 import ChoiceLoader, Environment, FileSystemLoader, PackageLoader, PrefixLoader, StrictUndefined
from markupsafe import Markup, escape

from crowdjury import kinds
from crowdjury.model.questions import Question
from crowdjury.report import content, formats
from crowdjury.report.template_cache import template_cache

ASSETS = {
    "style.css": "text/css",
    "manage.css": "text/css",
    "dashboard.js": "text/javascript",
    "icon.svg": "image/svg+xml",
}

# From a command, and whether the message says to run it, to the address and the words of a link.
CommandLink = Callable[[str, bool], tuple[str, str] | None]
_command_link: ContextVar[CommandLink | None] = ContextVar("command_link", default=None)


def render(template: str, **context: Any) -> Markup:
    return Markup(_environment().get_template(template).render(context))


def kind_part(question: Question, name: str, **context: Any) -> Markup:
    """What the question's kind draws at one of the places that `kinds.view` lists, if anything."""
    template = f"{question.kind}/{name}.html"
    return Markup(render(template, question=question, **context).strip() if template in _templates() else "")


@cache
def asset(name: str) -> str:
    sources = [files(__package__) / "assets" / name, *(folder / name for folder in _kind_folders().values())]
    return "".join(source.read_text("utf-8") for source in sources if source.is_file())


def source_hash(source: str) -> str:
    """What lets a style or a script in a file through its Content-Security-Policy."""
    return f"'sha256-{base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()}'"


def _kind_folders() -> dict[str, Any]:
    return {name: files(kinds) / name / "templates" for name in (*kinds.NAMES, kinds.PARTS)}


@cache
def _templates() -> set[str]:
    return set(_environment().list_templates())


@cache
def _environment() -> Environment:
    of_kinds = PrefixLoader({name: FileSystemLoader(folder) for name, folder in _kind_folders().items()})
    environment = Environment(
        loader=ChoiceLoader([PackageLoader(__package__), of_kinds]),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
        bytecode_cache=template_cache(),
    )
    names = ["count", "counted", "percent", "decimal", "duration", "ago", "clip", "abridge", "along", "figure"]
    names += ["day", "money", "work"]
    environment.filters |= {name: getattr(formats, name) for name in names} | {"message": _message}
    environment.globals |= {"STATUSES": formats.STATUSES, "GAP": formats.GAP, "content": content}
    environment.globals |= {"kind_of": kinds.of, "kind_part": kind_part}
    return environment


@contextmanager
def command_links(link: CommandLink | None) -> Iterator[None]:
    """While this lasts, a message shows the link that `link` gives for a command, in the command's place."""
    token = _command_link.set(link)
    try:
        yield
    finally:
        _command_link.reset(token)


def _message(text: str) -> Markup:
    """Our messages put commands and names between backticks."""
    link = _command_link.get()

    def marked(found: re.Match[str]) -> str:
        run, quoted, before = found[1] or "", found[2], found.string[: found.start()].rstrip()
        if not (link and (target := link(quoted, bool(run)))):
            style = ' class="command"' if quoted.startswith("crowdjury ") else ""
            return f"{run}<code{style}>{quoted}</code>"
        address, words = target
        opens_sentence = run == "Run " if run else before[-1:] in ("", ".")
        return Markup('<a href="{}">{}</a>').format(address, words.capitalize() if opens_sentence else words)

    return Markup(re.sub(r"(\b[Rr]un )?`([^`]+)`", marked, str(escape(text))))
