"""Whether earlier tasks are of the same question and the same people. A `ValueError` says why they are not."""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Any

from crowdjury import kinds
from crowdjury.model.earlier import EarlierTask, is_earlier_self, kind_of, voters
from crowdjury.model.questions import Question


def check_question(question: Question, kind: str, tasks: Sequence[EarlierTask], answers: Iterable[str]) -> None:
    """`answers` are those given here, which show the classes where no labeling config does."""
    if kind != kind_of(question):
        raise ValueError(f"its answers are of the kind {kind!r}, and these of the kind {kind_of(question)!r}")
    if not tasks:
        raise ValueError("it has no blind votes by named annotators")
    before = _classes(question, {answer for task in tasks for _, answer in task.votes})
    now = {*question.options, *question.choices} or _classes(question, answers)
    check_classes(before, now)


def check_classes(before: Collection[Any], now: Collection[Any]) -> None:
    if before and now and set(before).isdisjoint(now):
        raise ValueError(f"its classes ({_some(before)}) are none of these ({_some(now)})")


def same_people(
    tasks: Sequence[EarlierTask],
    workers: Collection[Any],
    names_before: Mapping[Any, str] | None = None,
    names: Mapping[Any, str] | None = None,
) -> dict[Any, Any]:
    """Which of these `workers` each earlier voter is: by id, even where one file has it as text, or else by name."""
    before = {worker for worker in voters(tasks) if not is_earlier_self(worker)}
    now = {str(worker): worker for worker in workers}
    found = {worker: now[str(worker)] for worker in before if str(worker) in now}
    old, new = _by_name(before - {*found}, names_before or {}), _by_name({*workers} - {*found.values()}, names or {})
    found |= {old[name]: new[name] for name in old.keys() & new.keys()}
    if len(workers) and not found:
        raise ValueError(f"its annotators ({_some(before)}) are none of these ({_some(workers)}), by id or by name")
    return found


def _by_name(workers: Iterable[Any], names: Mapping[Any, str]) -> dict[str, Any]:
    """A name that several have names nobody."""
    called = [(str(names.get(worker, worker)).casefold(), worker) for worker in workers]
    times = Counter(name for name, _ in called)
    return {name: worker for name, worker in called if times[name] == 1}


def _classes(question: Question, answers: Iterable[str]) -> set[str]:
    """A number, an order, a text or one of a task's own choices is no class."""
    if (codec := kinds.of(question).codec).typed_answers or question.task_choices or question.per_part:
        return set()
    return {name for answer in answers for name in codec.chosen(answer) if name != answer or not codec.json_answers}


def _some(values: Collection[Any]) -> str:
    return ", ".join(sorted(repr(value)[:40] for value in values)[:4]) + ", ..." * (len(values) > 4)
