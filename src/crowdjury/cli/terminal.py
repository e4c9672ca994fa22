"""Show progress in the terminal, and keep users' text from steering it."""

import unicodedata
from collections.abc import Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress

from crowdjury.errors import UserError

_UNPRINTABLE = ("Cc", "Cs", "Zl", "Zp")
_REORDERING = "\u202a\u202b\u202c\u202d\u202e\u2066\u2067\u2068\u2069"


def printable(text: str) -> str:
    """One line, with whatever a terminal would obey spelled out."""
    return "".join(
        ascii(each)[1:-1] if unicodedata.category(each) in _UNPRINTABLE or each in _REORDERING else each
        for each in text
    )


@contextmanager
def printable_errors() -> Iterator[None]:
    """An error may quote the name of a file, a column or a control."""
    try:
        yield
    except UserError as error:
        error.args = ("\n".join(map(printable, str(error).split("\n"))),)
        raise


def progress() -> Progress:
    console = Console(stderr=True)
    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    return Progress(*columns, console=console, transient=True, disable=not console.is_terminal)
