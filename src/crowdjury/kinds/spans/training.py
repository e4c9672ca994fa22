"""Each text with its spans as character offsets, for spaCy, and as tags on tokens, for Hugging Face."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterator, Mapping
from itertools import pairwise
from typing import Any

from msgspec import json

from crowdjury.engines.regions.geometry import Region
from crowdjury.kinds.spans.offsets import locate, trimmed
from crowdjury.kinds.spans.source import address_of, decoded, text_of
from crowdjury.kinds.training import ExportOptions, Selection, questions_of, record, select
from crowdjury.model.judgement import Judgement
from crowdjury.model.tasks import Id
from crowdjury.sheets.sheet import listing

# Why a verdict is not in the file. These words are in the manifest.
NO_TEXT = "its text is unknown"
MOVED = "a span does not match the text"

# Thai and Lao letters, kana and Han: scripts without spaces between words.
_UNSPACED = re.compile("[\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff]")
# An emoji is a flag's two letters, a keycap, or pictures that are joined into one, each with its tone and variant.
_PICTURE = (
    "(?:[\u00a9\u00ae\u2122\u2190-\u21ff\u2300-\u23ff\u25a0-\u27bf\u2b00-\u2bff\U0001f000-\U0001faff]|\\S(?=\ufe0f))"
    "[\ufe0e\ufe0f\u20e3\U0001f3fb-\U0001f3ff\U000e0020-\U000e007f]*"
)
_EMOJI = re.compile(f"[\U0001f1e6-\U0001f1ff]{{2}}|{_PICTURE}(?:\u200d{_PICTURE})*")


def spans(judgement: Judgement, options: ExportOptions) -> Selection:
    questions = questions_of(judgement, "spans")
    tasks, left_out = select(judgement, questions, options)
    records, rows, unread = [], [], []
    refused: dict[str, list[Id]] = {NO_TEXT: [], MOVED: []}
    for row, task in zip(tasks.index, tasks.to_dict("records"), strict=True):
        question, data = questions[task["question"]], judgement.data[task["task"]]
        address, given = address_of(question, data), json.decode(task["verdict"])
        text = decoded(question, options.media.text(address)) if address else text_of(question, data)
        if text is None and address:
            records.append(record(judgement, task, address=address, spans=_listed(given, task)))
            unread.append(task["task"])
        elif text is None or (found := locate(text, given)) is None:
            refused[NO_TEXT if text is None else MOVED].append(task["task"])
            continue
        else:
            listed = _listed([trimmed(span, text[span["start"] : span["end"]]) for span in found], task)
            records.append(record(judgement, task, text=text, spans=listed, **tagged(text, listed)))
        rows.append(row)
    left_out += Counter({why: len(named) for why, named in refused.items()})
    return Selection(records, left_out, tasks.loc[rows].index, tuple(_notes(refused, unread)))


def _listed(marked: list[Region], task: Mapping[Any, Any]) -> list[Region]:
    return [
        {"start": span["start"], "end": span["end"], "label": str(span["label"]), "confidence": float(confidence)}
        for span, confidence in zip(marked, task["region_confidence"], strict=True)
        if span["start"] < span["end"]
    ]


def _notes(refused: Mapping[str, list[Id]], unread: list[Id]) -> Iterator[str]:
    if refused[NO_TEXT]:
        yield f"spans.jsonl lacks tasks whose text is unknown: {listing(refused[NO_TEXT], 5)}. Pass --label-config."
    if refused[MOVED]:
        yield f"spans.jsonl lacks tasks whose text does not have its spans' words: {listing(refused[MOVED], 5)}."
    if unread:
        yield (
            f"Rows of spans.jsonl that have their text's address, and no text or tokens: {len(unread):,}. "
            "`crowdjury export` reads the texts that Label Studio holds. For others, pass --media FOLDER."
        )


def tagged(text: str, marked: list[Region]) -> dict[str, list[Any]]:
    """Tokens, and their IOB2 tags. A token has one tag, so of spans that overlap the longest is taken."""
    cuts = {0, len(text)}
    for at, character in enumerate(text):
        if character.isspace() or unicodedata.category(character)[0] == "P" or _UNSPACED.match(character):
            cuts |= {at, at + 1}
    for emoji in _EMOJI.finditer(text):
        cuts.difference_update(range(*emoji.span()))
        cuts.update(emoji.span())
    cuts.update(span[edge] for span in marked for edge in ("start", "end"))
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
