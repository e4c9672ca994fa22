"""Find spans in their task's text."""

from collections.abc import Mapping, Sequence
from typing import Any

from crowdjury.engines.regions.geometry import Region
from crowdjury.model.fields import field_value
from crowdjury.model.questions import Question


def marked_text(question: Question, data: Mapping[str, Any], spans: Sequence[Region]) -> str | None:
    """The text that was marked. Without a labeling config, it is the only field that the spans fit, or else `text`."""
    if question.from_config:
        text = field_value(data, question.target.field) if question.target else None
        return text if isinstance(text, str) else None
    texts = {name: text for name, text in data.items() if isinstance(text, str)}
    texts = {name: text for name, text in texts.items() if all(locate(text, span) for span in spans)}
    return next(iter(texts.values())) if len(texts) == 1 else texts.get(question.to_name) or texts.get("text")


def locate(text: str, span: Region) -> Region | None:
    """The span with Python's offsets, or None if the text does not have its words there.

    The editor counts code points, as Python does. JavaScript counts an emoji twice, and so may a tool that wrote
    annotations. The span's own text tells which it was.
    """
    start, end = span["start"], span["end"]
    if end <= len(text) and _has_words(span, text[start:end]):
        return span
    units = text.encode("utf-16-le", "surrogatepass")
    start, end = (len(units[: 2 * at].decode("utf-16-le", "surrogatepass")) for at in (start, end))
    return span | {"start": start, "end": end} if "text" in span and _has_words(span, text[start:end]) else None


def _has_words(span: Region, found: str) -> bool:
    """The editor writes a line break in a span's text as a backslash and an n."""
    return "text" not in span or _squeezed(span["text"]) == _squeezed(found)


def _squeezed(text: str) -> str:
    return "".join(text.replace("\\n", "").split())
