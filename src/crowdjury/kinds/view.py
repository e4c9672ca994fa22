"""How a kind's answers look on a page and in the terminal.

A kind may also have these files in its folder `templates`. All are optional, and each page gets `site` and `question`.

    task.html      on a task's page, above the verdict. Gets `data`, `verdict` (a row of `tasks`), `votes` (pairs of a
                   row of `answers` and its annotator; none if `withheld`), `withheld` and `result`.
    verdict.html   on the same page, under the verdict's confidence. Gets the same.
    row.html       in the list of tasks, under "Shown". Gets `data`, `verdict`, `withheld` and `context`.
    overview.html  in Details, under "The answer". Gets `about`, the question's summary.
    style.css      is added to the pages' own, as they allow no inline style.

Templates can import "parts.html", and call the functions of `report.content` as `content.NAME`.
"""

from collections.abc import Callable, Mapping
from typing import Any, ClassVar

from crowdjury import kinds
from crowdjury.model.columns import Table
from crowdjury.model.judgement import Judgement
from crowdjury.model.policy import QuestionPolicy
from crowdjury.model.questions import Question, Shown


class View:
    """By default an answer is shown as its text. The kind's `task_columns` and `worker_columns` are always shown."""

    counted: ClassVar[tuple[str, ...]] = ()  # answers to count for each annotator, as `chose_ANSWER`
    votes_note = ""  # under a task's votes
    annotators_note = ""  # under the list of annotators

    def text(self, question: Question, value: str) -> str:
        return value

    def classes(self, question: Question) -> tuple[str, ...]:
        """Every value, if they can be listed. They get a confusion matrix, a tally and a filter."""
        return question.classes

    def parts(self, value: str) -> set[str]:
        """The options or labels in a value that has several. Details counts the verdicts that hold each."""
        return set()

    def draws(self, question: Question) -> tuple[Shown, ...]:
        """What `task.html` shows of a task, and the page therefore leaves out."""
        return ()

    def choices(self, question: Question, seen: int) -> int:
        """Among how many classes a blind guess chooses, when `seen` are in use."""
        return len(self.classes(question))

    def chance_of_guess(self, question: Question, said: Any, verdicts: Any) -> float:
        """The accuracy of answers that were meant for other tasks. Each is paired with a verdict at random."""
        return float(kinds.of(question).agree(question, said, verdicts).mean())

    def favourite(self, question: Question, value: str) -> tuple[str, str]:
        """The title of the flag for giving this answer too often, and the answer's name in a sentence."""
        return "Favours one answer", f"“{self.text(question, value)[:200]}”"

    def annotator_figures(self, person: Mapping[str, Any]) -> dict[str, tuple[float | None, str]]:
        """By title: a number, and whether it is a "percent", a "decimal" or "signed"."""
        return {}

    def habit(self, vote: Mapping[str, Any], person: Mapping[str, Any]) -> str:
        """Beside a vote: how the engine corrects it for what it knows of its annotator."""
        return ""

    def headline(self, judgement: Judgement, question: Question, listing: Callable[..., str]) -> str:
        """What the terminal says of the question. `listing(names, most)` quotes the first few names."""
        return f"{question.kind} answers"

    def asks(self, question: Question, policy: QuestionPolicy) -> dict[str, str]:
        """What only the lead can know, for `connect` to ask: a yes-or-no question for each unset key of `policy`."""
        return {}

    def add_columns(self, tables: Mapping[str, Table]) -> None:
        """Add to the read model's tables whatever the templates need worked out beforehand."""
