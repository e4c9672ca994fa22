"""A label's answer is the name of a class."""

from collections.abc import Sequence
from dataclasses import replace

import pandas as pd

from crowdjury.engines import labels
from crowdjury.engines.memory import Memory
from crowdjury.kinds.choices import classes, fixed_choices, map_labels, read_choice, write_choice
from crowdjury.kinds.codec import Codec, Value
from crowdjury.kinds.control import Control
from crowdjury.kinds.engine import Votes
from crowdjury.kinds.kind import Distance, Kind
from crowdjury.kinds.label import soft_labels
from crowdjury.kinds.label.tables import LabelTables
from crowdjury.kinds.label.view import LabelView
from crowdjury.kinds.remembering import Fit, Remembering
from crowdjury.kinds.training import TrainingFile
from crowdjury.model.policy import QuestionPolicy
from crowdjury.model.questions import Question


class LabelCodec(Codec):
    types, json_answers = ("choices",), False
    tables = LabelTables()

    def configure(self, control: Control, question: Question) -> Question | str:
        if isinstance(choices := fixed_choices(control), str):
            return choices
        if control.get("choice").lower() == "multiple":
            return "it allows several choices"
        if control.is_on("allownested"):
            return "its choices are nested"
        if len(choices) < 2:
            return "it has fewer than two choices"
        return replace(question, choices=choices)

    def read(self, question: Question, values: Sequence[Value]) -> str | None:
        return read_choice(values)

    def write(self, question: Question, answer: str) -> list[Value]:
        return write_choice(answer)

    def interpret(self, question: Question, policy: QuestionPolicy, answers: pd.DataFrame) -> pd.DataFrame:
        return map_labels(question, policy, answers)


class LabelEngine(Remembering):
    names, weighs_models = labels.ENGINES, True

    def run(
        self, question: Question, policy: QuestionPolicy, answers: pd.DataFrame, ballots: Votes, memory: Memory
    ) -> Fit:
        votes, gold = answers[~answers["gold"]], answers[answers["gold"]]
        known = tuple(memory.keep_all("classes", classes(question, policy) or sorted(answers["value"].unique())))
        frame = votes[["task", "worker"]].assign(label=pd.Categorical(votes["value"], categories=list(known)))
        if (votes["stamp"] != "").any():
            frame["time"] = votes["stamp"]
        said = ballots.models
        models = said[["task", "model", "score", "fair", "check"]].assign(label=said["value"]) if len(said) else None
        result = labels.infer_labels(
            frame, policy.engine or "hard-easy", gold.set_index("task")["value"], models=models, memory=memory
        )
        tasks = result.tasks.astype({"label": object})
        return Fit(
            replace(question, classes=known),
            tasks.assign(verdict=tasks["label"]),
            result.workers,
            result.weights,
            result.converged,
            result.probabilities,
            model_weights=result.models["weight"].astype(float),
            copiers=result.copiers,
            changes=result.changes,
        )


KIND = Kind(
    "label",
    LabelCodec(),
    Distance(),
    LabelEngine(),
    LabelView(),
    {"labels.jsonl": TrainingFile(soft_labels.obstacle, soft_labels.soft_labels)},
)
