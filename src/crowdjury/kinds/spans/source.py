"""The text that a question's spans are marked on: which field has it, and in what form.

A field holds the text itself, the text in base64, or its address. The question's `attributes` say which, in the words
of the Text tag: `encoding` and `valuetype`.
"""

from base64 import b64decode
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from crowdjury.engines.regions.geometry import Region
from crowdjury.kinds.control import Control
from crowdjury.kinds.media import is_address
from crowdjury.kinds.spans.offsets import locate
from crowdjury.model.fields import Data, field_value, fields_of
from crowdjury.model.questions import Question, Shown
from crowdjury.model.tasks import Id

SAMPLE = 500  # answers, to tell the field by
_BY_ADDRESS = {"valuetype": "url"}
_CHARSETS = {"base64": "latin-1", "base64unicode": "utf-8"}


def form_of(tag: Control) -> dict[str, str]:
    """The attributes for a question on this Text tag."""
    encoding = {"encoding": tag.get("encoding")} if tag.get("encoding") in _CHARSETS else {}
    return encoding | (_BY_ADDRESS if tag.get("valuetype").lower() == "url" or tag.get("resolver") else {})


def address_of(question: Question, data: Mapping[str, Any]) -> str | None:
    """Where the task's text is, if the task does not hold it. Only a web link may itself be the text, as in a post."""
    value = _value(question, data)
    stated = question.attributes.get("valuetype") == "url"
    return value if value and (stated or (is_address(value) and not value.lower().startswith("http"))) else None


def text_of(question: Question, data: Mapping[str, Any]) -> str | None:
    """The text, if the task holds it."""
    return None if address_of(question, data) else decoded(question, _value(question, data))


def decoded(question: Question, content: str | None) -> str | None:
    charset = _CHARSETS.get(question.attributes.get("encoding", ""))
    if content is None or not charset:
        return content
    try:
        return b64decode("".join(content.split()), validate=True).decode(charset)
    except ValueError:
        return None


def with_source(question: Question, data: Data, answers: Sequence[tuple[Id, list[Region]]]) -> Question:
    """A question that has no labeling config, with the one field that its answers fit best. A tie leaves it unknown."""
    marked = [(task, spans) for task, spans in answers if spans]
    marked = marked[:: len(marked) // SAMPLE + 1]
    found = {field: _read_as(question, field, data, marked) for field in fields_of(data, data)}
    fitting = {field: count for field, (_, count) in found.items() if count}
    named = [field for field in (question.to_name, "text") if field in found]
    addresses = [field for field, (each, _) in found.items() if each.attributes.get("valuetype")]
    # The editor saves no words with the spans of a text that it fetched, and a few offsets fit any text by chance.
    if not any("text" in span for _, spans in marked for span in spans):
        fitting = {field: count for field, count in fitting.items() if 2 * count > len(marked)}
        if named and named[0] in addresses:
            fitting = {}
    best = [field for field, count in fitting.items() if count == max(fitting.values())]
    texts = [field for field in found if any(isinstance(row.get(field), str) for row in data.values())]
    candidates = best or named[:1] or addresses or texts
    field = next((each for each in named if each in candidates), next(iter(candidates), None))
    rivals = [] if field in named else candidates[1:]
    if field is None or any(row.get(other) != row.get(field) for other in rivals for row in data.values()):
        return question
    return found[field][0]


def _read_as(question: Question, field: str, data: Data, marked: list[tuple[Id, list[Region]]]) -> tuple[Question, int]:
    """The question on this field, in the form that the field seems to have, and how many answers fit it then."""
    plain = replace(question, target=Shown(field))
    values = [value for row in data.values() if isinstance(value := row.get(field), str) and value]
    encoded = replace(plain, attributes=plain.attributes | {"encoding": "base64unicode"})
    if values and all((text := decoded(encoded, each)) and "".join(text.split()).isprintable() for each in values):
        plain = encoded
    by_address = 2 * sum(map(is_address, values)) > len(values)
    count = sum(_fit(text_of(plain, data[task]), spans, needs_words=by_address) for task, spans in marked)
    return replace(plain, attributes=plain.attributes | _BY_ADDRESS) if by_address and not count else plain, count


def _fit(text: str | None, spans: list[Region], needs_words: bool) -> bool:
    """Spans that do not say what they cover fit where they cut no word in two."""
    if text is None or locate(text, spans) is None:
        return False
    edges = [span[edge] for span in spans if "text" not in span for edge in ("start", "end")]
    return not any(needs_words or (0 < at < len(text) and _inside_a_word(text[at - 1 : at + 1])) for at in edges)


def _inside_a_word(pair: str) -> bool:
    return pair.isascii() and pair.isalnum()  # other scripts may have no spaces to go by


def _value(question: Question, data: Mapping[str, Any]) -> str | None:
    value = field_value(data, question.target.field) if question.target else None
    return value if isinstance(value, str) else None
