"""How large and how deep an input may be. docs/files.md states the same numbers."""

from typing import Any

from crowdjury.errors import UserError

MAX_FILE_BYTES = 4 * 2**30  # a JSON export of a million votes has 0.7 GB
MAX_WORKBOOK_BYTES = 2**30  # unpacked
MAX_CELL_CHARACTERS = 10_000_000
MAX_COLUMNS = 2_000
MAX_NESTING = 100  # of a task's data
MAX_QUESTIONS = 200
MAX_TITLE_ROWS = 50  # above a table's header
MAX_ANSWER_BYTES = 50_000_000  # of a file of models' answers, and of all that one evaluation holds
MAX_ANSWERS = 100_000
MAX_ANSWER_CHARACTERS = 200_000  # of one prompt or answer, which a person has to read


def check_questions(where: str, count: int) -> None:
    if count > MAX_QUESTIONS:
        raise UserError(f"{where}: {count:,} questions are over the limit of {MAX_QUESTIONS}.")


def too_deep(value: Any, room: int = MAX_NESTING) -> bool:
    if not isinstance(value, dict | list):
        return False
    children = value.values() if isinstance(value, dict) else value
    return room == 0 or any(too_deep(child, room - 1) for child in children if isinstance(child, dict | list))
