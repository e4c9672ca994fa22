"""A text's answer is what was typed. A box that takes several entries gives a line for each."""

import re
import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import pandas as pd

from crowdjury.engines.text.words import split
from crowdjury.kinds.codec import Codec, Value
from crowdjury.kinds.control import Control
from crowdjury.kinds.tables import Seen, Tables, result_values
from crowdjury.model.policy import QuestionPolicy
from crowdjury.model.questions import NOTE, Question
from crowdjury.sheets.sheet import decoded

MOST_WORDS, MOST_CHARACTERS = 30_000, 300_000  # three hours of speech
TOO_LONG = f"of over {MOST_WORDS:,} words or {MOST_CHARACTERS:,} characters"

_NOTE_NAME = re.compile(
    r"\b([ck]omm?ent\w*|notes?|notas?|remarks?|feedback|reason\w*|why|rationale|explain|explanation|justif\w*|other)\b"
)
_ANSWER_NAME = re.compile(r"\b(trans[ck]ri\w*|translat\w*|captions?|summary|answers?|response|ocr)\b")


class TextTables(Tables):
    key = "text"

    def read(self, question: Question, cell: str) -> str | None:
        """A text may itself look like JSON, so only Label Studio's own forms are taken apart."""
        values = result_values(value := decoded(cell.strip()))
        if values and all(isinstance(each.get("text"), list) for each in values):
            return TextCodec().read(question, values)
        is_list = isinstance(value, list) and len(value) > 1 and all(isinstance(each, str) for each in value)
        return _as_answer(value if is_list else [cell])

    def claim(self, question: Question, seen: Seen) -> Question | str:
        several = any(items > 1 for _, items in seen)
        return "it is asked of each region or item, which takes --label-config" if several else question


class TextCodec(Codec):
    types, tables, limits = ("textarea",), TextTables(), (TOO_LONG,)
    json_answers, typed_answers, per_part, prefill_review = False, True, True, True
    meta_columns = ("doubtful_words",)

    def configure(self, control: Control, question: Question) -> Question:
        context = (*filter(None, (question.left, question.right)), *question.context)
        return replace(question, left=None, right=None, context=context)

    def why_optional(self, question: Question, controls: Mapping[str, str]) -> str:
        """A box is the form's main answer if nothing else is asked, or if its name or its settings say so."""
        if len(controls) == 1:
            return ""
        name = re.sub(r"[\W\d_]+|(?<=[a-z])(?=[A-Z])", " ", question.name).lower()
        if _NOTE_NAME.search(name):
            return NOTE
        on = {key for key, value in question.attributes.items() if value.lower() == "true"}
        insisted_on = on & {"transcription", "perregion", "peritem"} or ("required" in on and not question.conditional)
        is_main = insisted_on or _ANSWER_NAME.search(name) or {*controls.values()} == {question.type}
        return "" if is_main else f"it seems to be a note; if not, set questions.{question.name}.judge to true"

    def read(self, question: Question, values: Sequence[Value]) -> str | None:
        given = values[-1].get("text", []) if values else []
        entries = [given] if isinstance(given, str) else given  # the editor takes either from a prediction
        is_text = isinstance(entries, list) and all(isinstance(each, str) for each in entries)
        return _as_answer(entries) if is_text else None

    def write(self, question: Question, answer: str) -> list[Value]:
        an_entry_a_line = question.attributes.get("rows", "1") == "1" != question.attributes.get("maxsubmissions")
        return [{"text": [] if not answer else answer.split("\n") if an_entry_a_line else [answer]}]

    def interpret(self, question: Question, policy: QuestionPolicy, answers: pd.DataFrame) -> pd.DataFrame:
        return answers.assign(reason=answers["reason"].mask(answers["answer"].map(_too_long).astype(bool), TOO_LONG))

    def chosen(self, answer: str) -> list[str]:
        return []


def _as_answer(entries: Any) -> str:
    lines = "\n".join(filter(None, map(str.strip, entries))).replace("\r\n", "\n")
    return unicodedata.normalize("NFC", lines)


def _too_long(text: str) -> bool:
    return len(text) > MOST_CHARACTERS or (len(text) > MOST_WORDS and len(split(text).keys) > MOST_WORDS)
