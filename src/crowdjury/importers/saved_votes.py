"""`votes.json`: all that a live project is judged from. Label Studio's own export lacks the answers to copies."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import msgspec

from crowdjury import kinds
from crowdjury.errors import UserError
from crowdjury.importers.formats import read_bytes
from crowdjury.judge.ballots import collect_ballots
from crowdjury.judge.review import add_copied_review
from crowdjury.labelstudio.config import parse_config
from crowdjury.model.earlier import EarlierTask
from crowdjury.model.policy import Policy
from crowdjury.model.practice import Key, PracticeBallots
from crowdjury.model.tasks import Id, Task
from crowdjury.sheets.limits import MAX_FILE_BYTES
from crowdjury.sheets.source import Source

NAME, FORMAT = "votes.json", 1
_START = b'{"crowdjury_votes":'


class SavedVotes(msgspec.Struct):
    crowdjury_votes: int  # its format
    label_config: str
    policy: dict[str, Any]
    people: dict[int, tuple[str, str]]  # name and email
    history: dict[str, dict[str, str]]
    tasks: list[Task]
    draws: list[tuple[Id, str, bool]]  # these two are the review, as `add_copied_review` takes it
    reviewed: list[Task]
    # What sets the annotators' starting skill:
    practice: list[Task] = []  # each with the answers to its copy
    borrowed_keys: dict[int, dict[str, Key]] = {}
    earlier: dict[str, list[EarlierTask]] = {}

    def source(self, where: str, policy: Policy) -> Source:
        ballots = replace(
            collect_ballots(self.tasks, kinds.with_requested(parse_config(self.label_config), policy)),
            names={number: name for number, (name, _) in self.people.items()},
            emails={number: email for number, (_, email) in self.people.items()},
            history=self.history,
            earlier=self.earlier,
        )
        if self.practice:
            tasks, answers = (
                tuple(task.id for task in self.practice),
                collect_ballots(self.practice, ballots.form).answers,
            )
            ballots = replace(ballots, practice=PracticeBallots(tasks, answers, dict(self.borrowed_keys.items())))
        return Source(where, add_copied_review(ballots, self.draws, self.reviewed), from_studio=True)


def is_saved_votes(path: Path) -> bool:
    try:
        if not path.is_file():  # a pipe can be read only once
            return False
        with path.open("rb") as file:
            return file.read(len(_START)) == _START
    except OSError:
        return False


def read_saved_votes(path: Path) -> SavedVotes:
    content = read_bytes(path, MAX_FILE_BYTES)
    if not content.startswith(b"%s%d," % (_START, FORMAT)):
        raise UserError(f"A newer crowdjury wrote {path}. Upgrade this one.")
    try:
        return msgspec.json.decode(content, type=SavedVotes)
    except (ValueError, RecursionError) as error:
        raise UserError(f"{path} is damaged: {error}. Run `crowdjury export` again.") from None
