"""Texts are compared word by word. Case and punctuation are kept, but are no part of the comparison."""

from functools import cache
from typing import Any

import numpy as np

from crowdjury.engines.text.words import apart, edits, split
from crowdjury.kinds.kind import Distance, Kind
from crowdjury.kinds.measure import WORD_ERROR
from crowdjury.kinds.text.codec import TextCodec
from crowdjury.kinds.text.engine import TextEngine
from crowdjury.kinds.training import row_per_verdict
from crowdjury.model.questions import Question


def _between(question: Question, one: np.ndarray, other: np.ndarray) -> np.ndarray:
    words = cache(lambda text: split(text).keys)
    return np.array([0 if a == b else apart(words(a), words(b)) for a, b in zip(one, other, strict=True)], float)


class WordDistance(Distance):
    def losses(self, question: Question, verdicts: Any, truths: Any) -> tuple[np.ndarray, np.ndarray]:
        pairs = [(split(verdict).keys, split(truth).keys) for verdict, truth in zip(verdicts, truths, strict=True)]
        size = np.array([len(truth) for _, truth in pairs], float)
        return np.minimum([edits(*pair) for pair in pairs], size), size


KIND = Kind(
    "text",
    TextCodec(),
    WordDistance(_between, most_compared=60, nudge=0, measure=WORD_ERROR),
    TextEngine(),
    training={"texts.jsonl": row_per_verdict("text", "no question is a text", lambda _, row: {"text": row["verdict"]})},
)
