"""The progress bar, which shows only in a terminal."""

from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress


def progress() -> Progress:
    console = Console(stderr=True)
    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    return Progress(*columns, console=console, transient=True, disable=not console.is_terminal)
