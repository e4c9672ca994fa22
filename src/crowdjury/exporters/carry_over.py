"""The file that a later `infer --earlier` starts from."""

from pathlib import Path

import msgspec

from crowdjury.model.earlier import CARRY_OVER_FORMAT, CarryOver, kind_of, voters
from crowdjury.model.judgement import Judgement

_START = b'{"carry_over_format":'


def carry_over_bytes(judgement: Judgement) -> bytes:
    questions = {
        each.name: (kind_of(each), list(judgement.to_hand_on.get(each.name, ()))) for each in judgement.questions
    }
    known = voters(task for _, tasks in questions.values() for task in tasks)
    names = [(worker, name) for worker, name in judgement.names.items() if worker in known]
    return msgspec.json.encode(CarryOver(CARRY_OVER_FORMAT, questions, names)) + b"\n"


def is_carry_over(path: Path) -> bool:
    try:
        with path.open("rb") as file:
            return file.read(len(_START)) == _START
    except OSError:
        return False
