"""When each question and option first appeared in a project's labeling config."""

from collections.abc import Mapping

from crowdjury.model.questions import Form

# By question, and then by option or WHOLE: the ISO time at which we first saw it. The earliest of all is when we
# began to watch, so what has that time may be older. A time of "" is before the project's first annotation.
History = Mapping[str, Mapping[str, str]]
WHOLE = ""  # stands for the question itself


def with_form(history: History, form: Form, now: str) -> dict[str, dict[str, str]]:
    """The history, with what is new in `form` seen at `now`. What is gone from the form stays in it."""
    seen = {name: dict(times) for name, times in history.items()}
    for question in form.questions:
        seen[question.name] = dict.fromkeys((WHOLE, *question.options), now) | seen.get(question.name, {})
    return seen
