"""Texts are compared word by word. Case and punctuation are kept, but are no part of the comparison."""

from collections import defaultdict
from functools import cache
from typing import Any

import numpy as np

from crowdjury.engines.text.words import apart, edits, split
from crowdjury.kinds.kind import Distance, Kind
from crowdjury.kinds.measure import WORD_ERROR, WORDING, Measure
from crowdjury.kinds.text.codec import TextCodec
from crowdjury.kinds.text.engine import TextEngine
from crowdjury.kinds.text.view import TextView
from crowdjury.kinds.training import ExportOptions, Selection, file_of, questions_of, record, select
from crowdjury.model.judgement import Judgement
from crowdjury.model.questions import Question

LONG = 1000  # words


def _between(question: Question, one: np.ndarray, other: np.ndarray) -> np.ndarray:
    """Agreement by chance takes thousands of pairs, so long texts that share few phrases go by their start."""
    words = cache(lambda text: split(text).keys)
    triples = cache(lambda text: {*map(hash, zip(own := words(text), own[1:], own[2:], strict=False))})

    @cache
    def distance(a: str, b: str) -> float:
        is_long = min(len(words(a)), len(words(b))) > LONG
        if is_long and 10 * len(triples(a) & triples(b)) < len(triples(a)) + len(triples(b)):
            return max(apart(words(a)[: LONG // 2], words(b)[: LONG // 2]), 0.5)
        return apart(words(a), words(b))

    return np.array([0 if a == b else distance(a, b) for a, b in zip(one, other, strict=True)], float)


class WordDistance(Distance):
    def reported_as(self, question: Question) -> Measure:
        return WORDING if question.open_ended else WORD_ERROR

    def losses(self, question: Question, verdicts: Any, truths: Any) -> tuple[np.ndarray, np.ndarray]:
        pairs = [(split(verdict).keys, split(truth).keys) for verdict, truth in zip(verdicts, truths, strict=True)]
        size = np.array([len(truth) for _, truth in pairs], float)
        return np.minimum([edits(*pair) for pair in pairs], size), size

    def stake(self, question: Question, loss: np.ndarray, size: np.ndarray, doubt: np.ndarray) -> np.ndarray:
        """A text is wholly wrong at twice its tolerance, or at more where annotators usually err more.

        So votes go to a project's harder clips, and noisy recordings do not get every vote that there is. The curve
        is set to spend a little under 4.5 votes on each public set of speech.
        """
        whole = np.clip(max(2 * question.tolerance, 6.6 * question.usual_error**2), 0.01, 1)
        # One word is priced as a label is. In a longer text, votes also mend words that the tolerance allows.
        return np.minimum(loss / np.maximum(size, 1) / whole, np.where(size > 1, 1, doubt))


def _texts(judgement: Judgement, options: ExportOptions) -> Selection:
    """Where people write freely, each of their answers is as good a reference as the verdict."""
    questions, answers = questions_of(judgement, "text"), judgement.answers
    free = answers[answers["question"].isin([name for name, each in questions.items() if each.open_ended])]
    references = defaultdict(list)
    for task, name, text in free.loc[free["reason"] == "", ["task", "question", "value"]].itertuples(index=False):
        references[task, name].append(text)
    tasks, left_out = select(judgement, questions, options)
    rows = []
    for row in tasks.to_dict("records"):
        text = row["verdict"]
        rows.append(record(judgement, row, text=text, references=references[row["task"], row["question"]] or [text]))
    return Selection(rows, left_out, tasks.index)


KIND = Kind(
    "text",
    TextCodec(),
    WordDistance(_between, most_compared=60, nudge=0, measure=WORD_ERROR),
    TextEngine(),
    TextView(),
    {"texts.jsonl": file_of("text", "no question is a text", _texts)},
)
