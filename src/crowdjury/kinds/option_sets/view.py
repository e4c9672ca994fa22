"""How sets of options look, on a page and in a training file."""

from collections.abc import Callable, Mapping
from typing import Any

import msgspec

from crowdjury.kinds.option_sets.codec import nodes, paths, words
from crowdjury.kinds.pick.preferences import rated_choices
from crowdjury.kinds.task_choices import fields_shown
from crowdjury.kinds.view import View
from crowdjury.model.judgement import Judgement
from crowdjury.model.questions import Question, Shown


class OptionSetView(View):
    votes_note = "A tick adds about its weight to the log-odds of its option. A missing tick usually says less."
    annotators_note = (
        "Misses: the share of the options that apply which they leave out. "
        "False marks: the share of their ticks that do not apply."
    )

    def text(self, question: Question, value: str) -> str:
        return ", ".join(map(words, paths(value))) or "None applies"

    def parts(self, value: str) -> set[str]:
        return set(map(words, paths(value)))

    def draws(self, question: Question) -> tuple[Shown, ...]:
        return fields_shown(question)

    task_choices = staticmethod(rated_choices)

    def headline(self, judgement: Judgement, question: Question, listing: Callable[..., str]) -> str:
        if question.task_choices:
            return "any of each task's own choices"
        verdicts = judgement.tasks.loc[judgement.tasks["question"] == question.name, "verdict"].dropna().unique()
        options = sorted({words(path) for verdict in verdicts for path in paths(verdict)})
        return f"any of {listing(options, 8) or 'several options'}"

    def options(self, verdict: Mapping[str, Any]) -> list[tuple[str, int, float, bool]]:
        """Each option that somebody ticked: its name, its ticks, its probability, and whether the verdict has it."""
        kept, found = nodes(verdict["verdict"]), msgspec.json.decode(verdict["options"])
        return [(words(path), ticks, chance, tuple(path) in kept) for path, ticks, chance in found]


def training_keys(row: Mapping[str, Any], nested: bool) -> dict[str, Any]:
    """A task's options, and the probability of each that somebody ticked."""
    found = msgspec.json.decode(row["options"])
    probabilities = [{"label": path if nested else path[0], "probability": chance} for path, _, chance in found]
    return {"labels": msgspec.json.decode(row["verdict"]), "probabilities": probabilities}
