"""The columns of a review sheet, on which its writer and its reader agree."""

import hashlib

from crowdjury.model.fields import plain
from crowdjury.model.questions import Question
from crowdjury.model.tasks import Id

TASK, DRAW, CODE = "task", "draw", "task_code"


def answer_title(question: Question) -> str:
    """The column that the expert fills in."""
    return f"answer to {question.name}" if plain(question.name) in map(plain, (TASK, DRAW, CODE)) else question.name


def task_code(task: Id) -> str:
    """A name for a task that a spreadsheet leaves alone. It would turn the id 007 into 7, and round a long one."""
    return "t" + hashlib.shake_128(str(task).encode(errors="replace")).hexdigest(6)
