"""A pick's answer is what the editor saves for the choice: its text, or its alias."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any

from msgspec import json

from crowdjury.kinds.choices import choices_vary, read_choice, write_choice
from crowdjury.kinds.codec import Codec, Value
from crowdjury.kinds.control import Control
from crowdjury.kinds.kind import Distance, Kind
from crowdjury.kinds.pick import preferences
from crowdjury.kinds.pick.engine import USUAL, PickEngine, as_paths
from crowdjury.kinds.tables import Seen, Tables, result_values
from crowdjury.kinds.task_choices import NOT_OFFERED, fields_shown, with_lists_found, with_task_choices
from crowdjury.kinds.training import row_per_verdict
from crowdjury.kinds.view import View
from crowdjury.model.ballots import Ballots
from crowdjury.model.judgement import Judgement
from crowdjury.model.policy import Policy
from crowdjury.model.questions import Question, Shown
from crowdjury.sheets.options import InputOptions
from crowdjury.sheets.sheet import decoded


class PickTables(Tables):
    def read(self, question: Question, cell: str) -> str | None:
        """A cell is a result value, or else the choice itself, which may well look like a number or a list."""
        values = result_values(decoded(cell.strip()))
        return read_choice(values) if values and "choices" in values[0] else cell

    def claim(self, question: Question, seen: Seen) -> Question | str:
        return "only the tasks' data can show that its choices vary"

    def complete(self, ballots: Ballots, policy: Policy, options: InputOptions) -> tuple[Ballots, Policy]:
        labels = [replace(each, kind="pick") for each in ballots.form.questions if each.kind == "label"]
        return with_lists_found(ballots, labels, as_paths), policy


class PickCodec(Codec):
    types, json_answers, typed_answers = ("choices",), False, True
    tables, per_part, limits = PickTables(), True, (NOT_OFFERED,)

    def configure(self, control: Control, question: Question) -> Question | str:
        if not choices_vary(control) or control.get("choice").lower() == "multiple" or control.is_on("allownested"):
            return "it is no single choice from a list that differs from task to task"
        return with_task_choices(control, question)

    def read(self, question: Question, values: Sequence[Value]) -> str | None:
        return read_choice(values)

    def write(self, question: Question, answer: str) -> list[Value]:
        return write_choice(answer)


class PickView(View):
    votes_note = "A vote adds its weight to the log-odds of its choice."

    def draws(self, question: Question) -> tuple[Shown, ...]:
        return fields_shown(question)

    def chance_of_guess(self, question: Question, said: Any, verdicts: Any) -> float:
        return 1 / max(float(question.attributes.get(USUAL, 2)), 2)

    def headline(self, judgement: Judgement, question: Question, listing: Callable[..., str]) -> str:
        return "one of each task's own choices"

    task_choices = staticmethod(preferences.rated_choices)


def _training_keys(question: Question, row: Mapping[str, Any]) -> dict[str, Any]:
    found = [{"label": path[0], "probability": chance} for path, _, chance in json.decode(row["options"])]
    return {"label": row["verdict"], "probabilities": found}


KIND = Kind(
    "pick",
    PickCodec(),
    Distance(),
    PickEngine(),
    PickView(),
    {
        "picks.jsonl": row_per_verdict("pick", "no question picks one of a task's own choices", _training_keys),
        "preferences.jsonl": preferences.FILE,
    },
)
