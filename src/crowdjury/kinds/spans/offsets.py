"""Find spans in their task's text."""

import re
from collections.abc import Sequence
from itertools import product

from crowdjury.engines.regions.geometry import Region

_ASTRAL = "\U00010000-\U0010ffff"  # the characters that JavaScript counts twice


def locate(text: str, spans: Sequence[Region]) -> list[Region] | None:
    """One answer's spans with Python's offsets, or None if the text does not have their words there.

    The editor counts code points, as Python does. Another tool that wrote annotations may count an emoji twice, or
    CR LF once. The spans' own words tell which it was.
    """
    if all(fits(text, span) for span in spans):
        return list(spans)
    if any("text" not in span for span in spans):
        return None
    for emoji_twice, line_end_once in product((False, True), repeat=2):
        offsets = _offsets(text, emoji_twice, line_end_once)
        if all(span["end"] < len(offsets) for span in spans):
            moved = [span | {"start": offsets[span["start"]], "end": offsets[span["end"]]} for span in spans]
            if all(fits(text, span) for span in moved):
                return moved
    return None


def fits(text: str, span: Region) -> bool:
    found = text[span["start"] : span["end"]]
    return span["end"] <= len(text) and ("text" not in span or _squeezed(span["text"]) == _squeezed(found))


def trimmed(span: Region, words: str) -> Region:
    """The span without the spaces at its ends. `words` is what it covers. One of spaces alone is left with no size."""
    if (kept := words.strip()) == words:
        return span
    start = span["start"] + len(words) - len(words.lstrip())
    return span | {"start": start, "end": start + len(kept)} | ({"text": kept} if "text" in span else {})


def own_words(span: Region) -> str:
    """What a span says that it covers, or "" if that is not as long as the span."""
    said = span.get("text", "")
    return next((each for each in (said, said.replace("\\n", "\n")) if len(each) == span["end"] - span["start"]), "")


def _offsets(text: str, emoji_twice: bool, line_end_once: bool) -> list[int]:
    """Python's offset for each offset of a tool that counts in this way."""
    twice = [found.start() for found in re.finditer(f"[{_ASTRAL}]", text)] if emoji_twice else []
    skipped = {found.start() + 1 for found in re.finditer("\r\n", text)} if line_end_once else set()
    return sorted([*(at for at in range(len(text) + 1) if at not in skipped), *twice])


def _squeezed(text: str) -> str:
    """The editor writes a line break in a span's text as a backslash and an n."""
    return "".join(text.replace("\\n", "").split())
