"""Read what an earlier run left in its folder, for `infer --earlier`."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import msgspec

from crowdjury import kinds
from crowdjury.errors import UserError
from crowdjury.judge.earlier.matching import check_question, same_people
from crowdjury.model.ballots import NO_PERSON, Ballots
from crowdjury.model.earlier import CARRY_OVER, CARRY_OVER_FORMAT, CarryOver, EarlierTask, renamed
from crowdjury.model.policy import Policy


def read_carry_over(folder: Path) -> CarryOver:
    path = folder if folder.is_file() else folder / CARRY_OVER
    try:
        found = msgspec.json.decode(path.read_bytes(), type=CarryOver)
    except OSError as error:
        raise UserError(
            f"Cannot read {path}: {error.strerror}. Give --earlier a folder that `infer` or `export` has written. "
            "If it lacks that file, run that command again."
        ) from None
    except (ValueError, RecursionError):
        raise UserError(f"{path} is damaged, or is not ours. Write it again with `infer` or `export`.") from None
    if found.carry_over_format > CARRY_OVER_FORMAT:
        raise UserError(f"A newer crowdjury wrote {path}. Upgrade this one.")
    return found


def start_from(ballots: Ballots, policy: Policy, earlier: CarryOver, folder: Path) -> Ballots:
    if ballots.anonymous:
        raise UserError("--earlier needs to know who gave each vote, and these votes name no annotators.")
    try:
        tasks = dict(_matched(ballots, policy, earlier))
    except ValueError as error:
        raise UserError(f"Cannot start from {folder}: {error}. Leave out --earlier to start afresh.") from None
    note = f"Starts from {max(map(len, tasks.values())):,} earlier tasks in {folder}"
    if afresh := [question.name for question in ballots.form.questions if question.name not in tasks]:
        note += f", but not for {', '.join(map(repr, afresh))}"
    return replace(ballots, earlier=tasks, notes=(*ballots.notes, f"{note}."))


def _matched(ballots: Ballots, policy: Policy, earlier: CarryOver) -> Iterator[tuple[str, list[EarlierTask]]]:
    """Questions go by their names. A table names its only question after a column, so there any name will do."""
    questions, answers = kinds.judged_form(ballots.form, policy).questions, ballots.answers
    known = earlier.questions
    if len(questions) == len(known) == 1:
        known = {questions[0].name: next(iter(known.values()))}
    if not (shared := [question for question in questions if question.name in known]):
        raise ValueError(f"it has none of these questions, but {', '.join(map(repr, known)) or 'nothing'}")
    workers = set(answers["worker"].unique().tolist()).difference(NO_PERSON)
    everything = [task for _, tasks in known.values() for task in tasks]
    for question in shared:
        kind, tasks = known[question.name]
        given = answers.loc[(answers["question"] == question.name) & (answers["reason"] == ""), "answer"].unique()
        if tasks or not everything:
            check_question(question, kind, tasks, given)
            yield question.name, renamed(tasks, same_people(everything, workers, dict(earlier.names), ballots.names))
