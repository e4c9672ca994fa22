"""Add the practice's answers to the ballots."""

from dataclasses import replace

from crowdjury.judge.ballots import collect_ballots
from crowdjury.labelstudio.copies import PRACTICE
from crowdjury.labelstudio.record import Copies, Record
from crowdjury.model.ballots import Ballots
from crowdjury.model.practice import PracticeBallots
from crowdjury.model.tasks import Task


def practice_tasks(record: Record) -> list[Task]:
    """Each with the answers to its copy."""
    kept = record.copies.get(PRACTICE.name, Copies())
    return [Task(task, {}, tuple(kept.answers.get(code, ()))) for code, task in kept.tasks.items()]


def with_practice(ballots: Ballots, record: Record) -> Ballots:
    """They come from the record alone, so they outlive their project."""
    if not (kept := record.copies.get(PRACTICE.name)):
        return ballots
    tasks = practice_tasks(record)
    answers = collect_ballots(tasks, ballots.form).answers
    return replace(
        ballots, practice=PracticeBallots(tuple(kept.tasks.values()), answers, dict(record.borrowed_keys.items()))
    )
