"""Each text with its spans as character offsets, for spaCy, and as tags on tokens, for Hugging Face."""

import re
import unicodedata
from itertools import pairwise
from typing import Any

from msgspec import json

from crowdjury.engines.regions.geometry import Region
from crowdjury.kinds.spans.offsets import locate, marked_text
from crowdjury.kinds.training import ExportOptions, Selection, record, select
from crowdjury.model.judgement import Judgement
from crowdjury.model.questions import Question

# Why a verdict is not in the file. These words are in the manifest.
NO_TEXT = "its text is unknown"
MOVED = "a span does not match the text"

# Thai and Lao letters, kana and Han: scripts without spaces between words.
_UNSPACED = re.compile("[\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff]")


def obstacle(judgement: Judgement) -> str | None:
    return None if _questions(judgement) else "no question marks spans of a text"


def spans(judgement: Judgement, options: ExportOptions) -> Selection:
    questions = _questions(judgement)
    tasks, left_out = select(judgement, questions, options)
    records, rows = [], []
    for row, task in zip(tasks.index, tasks.to_dict("records"), strict=True):
        data, given = judgement.data[task["task"]], json.decode(task["verdict"])
        if (text := marked_text(questions[task["question"]], data, given)) is None:
            left_out[NO_TEXT] += 1
            continue
        found = [place for span in given if (place := locate(text, span))]
        if len(found) < len(given):
            left_out[MOVED] += 1
            continue
        listed = [
            {"start": span["start"], "end": span["end"], "label": str(span["label"]), "confidence": float(confidence)}
            for span, confidence in zip(found, task["region_confidence"], strict=True)
        ]
        records.append(record(judgement, task, text=text, spans=listed, **tagged(text, listed)))
        rows.append(row)
    return Selection(records, left_out, tasks.loc[rows].index)


def tagged(text: str, marked: list[Region]) -> dict[str, list[Any]]:
    """Tokens, and their IOB2 tags. A token has one tag, so of spans that overlap the longest is taken."""
    cuts = {0, len(text), *(span[edge] for span in marked for edge in ("start", "end"))}
    for at, character in enumerate(text):
        if character.isspace() or unicodedata.category(character)[0] == "P" or _UNSPACED.match(character):
            cuts |= {at, at + 1}
    places = [(start, end) for start, end in pairwise(sorted(cuts)) if not text[start:end].isspace()]
    token_at = {start: token for token, (start, _) in enumerate(places)}
    tags = ["O"] * len(places)
    for span in sorted(marked, key=lambda span: (span["start"] - span["end"], -span["confidence"])):
        tokens = [token_at[at] for at in range(span["start"], span["end"]) if at in token_at]
        if all(tags[token] == "O" for token in tokens):
            for token in tokens:
                tags[token] = f"{'B' if token == tokens[0] else 'I'}-{span['label']}"
    return {
        "tokens": [text[start:end] for start, end in places],
        "spaces": [text[end : end + 1].isspace() for _, end in places],
        "ner_tags": tags,
    }


def _questions(judgement: Judgement) -> dict[str, Question]:
    return {question.name: question for question in judgement.questions if question.kind == "spans"}
