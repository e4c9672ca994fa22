"""What an annotation says to the controls that we do not judge, as one cell of text."""

import json
from collections.abc import Iterator, Mapping, Sequence
from typing import Any


def write_others(values: Mapping[str, Sequence[Any]]) -> str:
    """From the values of each control's result items. Free text stays text, and the rest is kept as it came."""
    kept = {}
    for control, given in values.items():
        texts = [value["text"] if _is_text(value) else value for value in given]
        lines = [line for text in texts for line in (text if isinstance(text, list) else [text])]
        if answer := "\n".join(lines).strip() if all(isinstance(line, str) for line in lines) else given:
            kept[control] = answer
    return json.dumps(kept) if kept else ""


def _is_text(value: Any) -> bool:
    return isinstance(value, dict) and value.keys() - {"item_index"} == {"text"}


def read_others(cell: str | None) -> Iterator[tuple[str, str, bool]]:
    """Each control, its answer as text or JSON, and whether that is free text."""
    for control, answer in json.loads(cell or "{}").items():
        is_note = isinstance(answer, str)
        yield control, answer if is_note else json.dumps(answer, ensure_ascii=False), is_note
