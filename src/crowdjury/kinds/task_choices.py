"""Choices that differ from task to task: `<Choices value="$options">`, or `<Choice value="$answer1"/>`.

An answer holds what the editor saves, which is the choice's text. No other task has that choice, so engines are given
its position in the list. They then learn which positions are most often right, and who favours which.
"""

import json
import re
import zlib
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cache
from typing import Any, NamedTuple

import pandas as pd

from crowdjury.engines.sets.votes import Path, with_ancestors
from crowdjury.kinds.control import Control
from crowdjury.kinds.engine import Votes
from crowdjury.model.ballots import Ballots
from crowdjury.model.fields import field_value, fields_of, item_name
from crowdjury.model.questions import VARIABLE, Question, Shown
from crowdjury.model.tasks import Id
from crowdjury.sheets.sheet import decoded

NOT_OFFERED = "with a choice that its task does not offer"  # why an answer is not a vote
MOST_CHOICES = 1000  # a longer list is judged as if it were unknown
DEEPEST = 20
# Without a labeling config, a field is taken for the list of choices if it holds LISTED of SAMPLE sampled answers.
SAMPLE, LISTED = 500, 0.9

_FIELD = re.compile(r"\$[\w\[\].{}]+", re.ASCII)  # as the editor finds one, even in the text of a task's own choice
_IMAGE = re.compile(r"""\s*<img\s[^<>]*?(?<![\w-])src=(["'])(.*?)\1[^<>]*>\s*""", re.IGNORECASE)

PathsOf = Callable[[str], Sequence[Path]]  # the choices in an answer


class Choice(NamedTuple):
    path: Path  # what the editor saves for it, after those of any choices above it
    position: tuple[int, ...]  # among its siblings, likewise
    content: str  # its text, its HTML, or its picture's address
    is_image: bool
    is_fixed: bool  # every task has it, as with "None of these"

    @property
    def shown(self) -> Shown:
        return Shown("choice", "image" if self.is_image else "text")


def with_task_choices(control: Control, question: Question) -> Question:
    """The question of a control whose choices vary. Two of them are no pair of sides."""
    context = (*question.context, *filter(None, (question.left, question.right)))
    return replace(question, task_choices=json.dumps(_tags(control)), left=None, right=None, context=context)


def choices_of(question: Question, data: Mapping[str, Any]) -> list[Choice]:
    """In the editor's order: the labeling config's own, and then the task's list."""
    field = question.attributes.get("value", "").removeprefix("$")
    listed = decoded(given) if isinstance(given := field_value(data, field) if field else None, str) else given
    tags = _decoded_tags(question.task_choices or "[]")
    found = list(_choices([*tags, *(listed if isinstance(listed, list) else ())], data, (), ()))
    fixed = [not VARIABLE.search(json.dumps(tag)) for tag in tags]
    found = [each._replace(is_fixed=each.position[0] < len(tags) and fixed[each.position[0]]) for each in found]
    return found if len(found) <= MOST_CHOICES and (isinstance(listed, list) or not field) else []


def fields_shown(question: Question) -> tuple[Shown, ...]:
    """The fields that hold its choices."""
    fields = VARIABLE.findall(f"{question.attributes.get('value', '')} {question.task_choices}")
    return tuple(map(Shown, fields)) if question.task_choices else ()


class Positions:
    """The position of each choice, on the tasks that have answers."""

    def __init__(self, votes: Votes, paths_of: PathsOf) -> None:
        tasks, given = votes.answers["task"].tolist(), [*map(cache(paths_of), votes.answers["value"])]
        self._of: dict[Id, dict[Path, Path]] = {}
        self.counts: dict[Id, int] = {}  # of the choices at the top of each list
        unlisted: dict[Id, set[Path]] = {}
        for task, paths in zip(tasks, given, strict=True):
            if task not in self._of:
                listed = choices_of(votes.question, votes.data.get(task, {}))
                self._of[task] = {each.path: each.position for each in reversed(listed)}  # of twins, the first
                self.counts[task] = max((each.position[0] + 1 for each in listed), default=0)
            if not self._of[task]:
                unlisted.setdefault(task, set()).update(paths)
        self.most = max([2, *self.counts.values(), *(len({path[0] for path in each}) for each in unlisted.values())])
        for task, chosen in unlisted.items():
            self._of[task], self.counts[task] = _anywhere(chosen, self.most), self.most
        self._at = {task: {position: path for path, position in own.items()} for task, own in self._of.items()}

        placed = [[*map(self._of[task].get, paths)] for task, paths in zip(tasks, given, strict=True)]
        fits = pd.Series([None not in each for each in placed], votes.answers.index, bool)
        self.answers = votes.answers.assign(value=pd.Series(placed, fits.index, object))[fits]
        self.set_aside = {NOT_OFFERED: fits.index[~fits]}

    def choice_at(self, task: Id, position: Path) -> Path | None:
        return self._at[task].get(position)


def with_lists_found(ballots: Ballots, questions: Sequence[Question], paths_of: PathsOf) -> Ballots:
    """For an export without its labeling config: each of these is asked, if a field lists its choices and they vary."""
    found = {each.name: _with_list(ballots, each, paths_of) for each in questions}
    asked = tuple(found.get(each.name) or each for each in ballots.form.questions)
    return replace(ballots, form=replace(ballots.form, questions=asked))


def _with_list(ballots: Ballots, question: Question, paths_of: PathsOf) -> Question | None:
    if question.from_config or question.type != "choices":
        return None
    answers = ballots.answers
    own = answers[(answers["question"] == question.name) & (answers["reason"] == "")]
    own = own.iloc[:: len(own) // SAMPLE + 1]
    given = [(task, path) for task, answer in zip(own["task"], own["answer"], strict=True) for path in paths_of(answer)]
    for field in fields_of(ballots.data, own["task"].unique()):
        asked = replace(question, task_choices="[]", attributes={"value": f"${field}"})
        lists = {task: frozenset(each.path for each in choices_of(asked, ballots.data[task])) for task in own["task"]}
        if len({*lists.values()}) > 1 and sum(path in lists[task] for task, path in given) > LISTED * len(given):
            return asked
    return None


def _tags(control: Control) -> list[dict[str, Any]]:
    """Its Choice tags, in the form of a task's list."""
    found = []
    for child in map(Control, control.element):
        if child.tag == "choice":
            found.append({key: child.get(key) for key in ("value", "alias", "html")} | {"children": _tags(child)})
        elif child.tag != "choices":
            found += _tags(child)
    return found


@cache
def _decoded_tags(text: str) -> list[dict[str, Any]]:
    return json.loads(text)


def _choices(items: list[Any], data: Mapping[str, Any], above: Path, position: tuple[int, ...]) -> Iterator[Choice]:
    for at, item in enumerate(items):
        if not isinstance(item, dict):
            continue
        value, html = (item_name(item.get(key)) or "" for key in ("value", "html"))
        path, content = (*above, item_name(item.get("alias")) or _as_saved(value, data)), html or value
        if not path[-1]:  # the task lacks its field
            continue
        content = _FIELD.sub(lambda found: item_name(field_value(data, found[0][1:])) or found[0], content)
        image = _IMAGE.fullmatch(content) if html else None
        yield Choice(path, (*position, at), image[2] if image else content, bool(image), False)
        if isinstance(children := item.get("children"), list) and len(path) < DEEPEST:
            yield from _choices(children, data, path, (*position, at))


def _as_saved(value: str, data: Mapping[str, Any]) -> str:
    """The editor fills in fields. It takes a price for one too, so "It costs $5" is saved as "It costs undefined"."""
    missing = "" if _FIELD.fullmatch(value) else "undefined"

    def filled(found: re.Match[str]) -> str:
        text = item_name(field_value(data, found[0][1:]))
        return missing if text is None else text

    return _FIELD.sub(filled, value)


def _anywhere(chosen: set[Path], count: int) -> dict[Path, Path]:
    """Positions for a task whose list is unknown. They start at an arbitrary one, so that none seems to be favoured."""
    siblings: dict[Path, list[Path]] = {}
    for path in sorted(with_ancestors(chosen) - {()}, key=lambda path: (len(path), str(path))):
        siblings.setdefault(path[:-1], []).append(path)
    found: dict[Path, Path] = {(): ()}
    for parent, own in siblings.items():
        start = zlib.crc32(json.dumps(own).encode())
        found |= {path: (*found[parent], (start + at) % max(count, len(own))) for at, path in enumerate(own)}
    return found
