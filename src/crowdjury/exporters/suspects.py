"""The answers that may be wrong: as a table, and as tasks for Label Studio to ask again."""

import re
from typing import Any
from xml.etree.ElementTree import Element, SubElement, indent, tostring

import msgspec
import pandas as pd

from crowdjury.errors import UserError
from crowdjury.exporters.tables import csv_bytes
from crowdjury.judge.suspects import COLUMNS, suspects_of
from crowdjury.model.content import content_fields
from crowdjury.model.fields import item_name
from crowdjury.model.judgement import Judgement

FILES = TABLE, TASKS, CONFIG = "suspects.csv", "suspects-import.json", "suspects-config.xml"
WORTH_ASKING = 0.1  # the chance of being wrong, for each of a task's votes

_MEDIA = {
    "Image": re.compile(r"data:image/|\S+\.(png|jpe?g|gif|webp|bmp)(\?|$)", re.IGNORECASE),
    "Audio": re.compile(r"\S+\.(wav|mp3|ogg|flac|m4a)(\?|$)", re.IGNORECASE),
}


def obstacles(judgement: Judgement) -> dict[str, str]:
    """Why this judgement lacks some of the FILES."""
    if not judgement.probabilities:
        return dict.fromkeys(FILES, "no question has classes")
    if _to_ask(judgement).empty:
        return dict.fromkeys([TASKS, CONFIG], "no task is worth asking again")
    return {CONFIG: "it has a labeling config of its own"} if _has_config(judgement) else {}


def file_bytes(judgement: Judgement, name: str) -> bytes:
    if why := obstacles(judgement).get(name):
        raise UserError(f"There is no {name} for this project: {why}.")
    if name == TABLE:
        return csv_bytes(suspects_of(judgement.answers)[COLUMNS + ["question"] * (len(judgement.questions) > 1)])
    return msgspec.json.encode(_tasks(judgement)) if name == TASKS else _config(judgement)


def _to_ask(judgement: Judgement) -> pd.DataFrame:
    """The worst suspect of each task that has no vote to rely on. A vote that others have outvoted needs no asking."""
    answers, keys = judgement.answers, ["task", "question"]
    if (found := suspects_of(answers[answers["p_wrong"] >= WORTH_ASKING] if "p_wrong" in answers else answers)).empty:
        return found
    others = answers.loc[~answers.index.isin(found.index), [*keys, "reason"]]
    others = others[others["task"].isin(found["task"])]
    others = others[others["reason"] == ""]
    sound = found[keys].merge(others[keys].drop_duplicates().assign(sound=True), "left")["sound"].notna().to_numpy()
    return found[~sound].drop_duplicates("task")


def _tasks(judgement: Judgement) -> list[dict[str, Any]]:
    """They have no annotation, so the label stream serves them, and no prediction, so the new votes are blind."""
    rows, tasks = _to_ask(judgement)[["task", "given", "suggested", "p_wrong"]].round(3).to_dict("records"), []
    shown = {} if _has_config(judgement) else _shown_fields(judgement)
    for row in rows:
        data = row | dict(judgement.data[row["task"]])
        # Label Studio refuses a task that lacks a field which the config shows, or has a list there.
        tasks.append({"data": data | {name: item_name(data.get(field)) or "-" for field, name in shown.items()}})
    return tasks


def _has_config(judgement: Judgement) -> bool:
    return all(question.to_name for question in judgement.questions)


def _shown_fields(judgement: Judgement) -> dict[str, str]:
    """What to show, each with a name that a config can refer to. It is the task's id if there is nothing else."""
    data = judgement.data[_to_ask(judgement)["task"].iloc[0]]
    fields = content_fields(judgement.questions, data) or list(data) or ["task"]
    return {field: field if re.fullmatch(r"\w+", field, re.ASCII) else f"shown_{at}" for at, field in enumerate(fields)}


def _config(judgement: Judgement) -> bytes:
    view, example = Element("View"), _tasks(judgement)[0]["data"]
    for at, field in enumerate(_shown_fields(judgement).values()):
        tag = next((tag for tag, pattern in _MEDIA.items() if pattern.match(example[field])), "Text")
        SubElement(view, tag, name=f"shown_{at}", value=f"${field}")
    for name, table in judgement.probabilities.items():
        choices = SubElement(view, "Choices", name=name, toName="shown_0", required="true")
        choices.extend(Element("Choice", value=str(each)) for each in table.columns)
    indent(view)
    return tostring(view, "unicode").encode() + b"\n"
