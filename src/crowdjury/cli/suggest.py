"""crowdjury suggest"""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from crowdjury.cli.project import LiveProject, ProjectId
from crowdjury.errors import UserError
from crowdjury.labelstudio.tasks import MODEL_VERSION
from crowdjury.model.questions import Question
from crowdjury.model.tasks import Task

if TYPE_CHECKING:
    from crowdjury.kinds.comparison.suggestions import Suggestion
    from crowdjury.model.judgement import Judgement


def suggest(
    project_id: ProjectId,
    create: Annotated[bool, typer.Option("--create", help="Add them to the project as tasks.")] = False,
    count: Annotated[int, typer.Option(min=1, max=10_000, help="How many comparisons.")] = 20,
    top: Annotated[int | None, typer.Option(min=1, help="Aim at the best K items.", metavar="K")] = None,
    items: Annotated[Path | None, typer.Option(help="New items: one a line, or a table, or a JSON list.")] = None,
    question: Annotated[str | None, typer.Option(help="The control, where several compare items.")] = None,
) -> None:
    """List the comparisons that would tell most about the ranking. None repeats a task that is still open."""
    from crowdjury.importers.items import read_items
    from crowdjury.kinds.comparison.suggestions import suggest_pairs

    new_items = read_items(items) if items else []
    project = LiveProject.open(project_id)
    tasks = project.read_tasks()
    judgement = project.judge(tasks)
    open_tasks = {task.id for task in tasks if not task.is_labeled}
    found = suggest_pairs(judgement, _comparison(judgement, question), open_tasks, count, top=top, new_items=new_items)
    if found:
        print("   gain  comparison")
    for suggestion in found:
        group = f"  in {_short(suggestion.group)}" if suggestion.group else ""
        print(f"{suggestion.gain:7.3f}  {_short(suggestion.left)}  vs  {_short(suggestion.right)}{group}")
    if not found:
        print("Every pair has an open task already.")
    elif create:
        _create(project, tasks, found)
    else:
        print(f"{len(found)} comparisons, the most useful first. Pass --create to add them as tasks.")


def _comparison(judgement: "Judgement", name: str | None) -> Question:
    questions = {reading.question.name: reading.question for reading in judgement.readings if reading.comparison}
    if not questions:
        raise UserError("This project compares nothing. It needs a Pairwise control, or Choices mapped to sides.")
    if name is None and len(questions) == 1:
        return next(iter(questions.values()))
    if name is None or name not in questions:
        raise UserError(f"Choose a control with --question: {', '.join(questions)}.")
    return questions[name]


def _create(project: LiveProject, known: list[Task], found: list["Suggestion"]) -> None:
    client = project.client
    new = [{"data": suggestion.data, "meta": {"by": MODEL_VERSION}} for suggestion in found if suggestion.data]
    if len(new) < len(found):
        print(f"{len(found) - len(new)} pairs need new answers: no prompt that they have not met on has one from both.")
    if not new:
        return
    # One request, so that a run which is killed leaves all of its tasks or none.
    ours = set(client.import_tasks(project.id, new))
    # A killed run's import may have landed only after we read the project. Then ours gives way.
    seen = set()
    for page in client.pages(project.id, after=int(known[-1].id) if known else 0):
        for task in page.tasks:
            content = frozenset(json.dumps(value, sort_keys=True) for value in task.data.values())
            if content in seen and task.id in ours and not task.annotations:
                client.call("DELETE", f"/api/tasks/{task.id}/")
                ours.remove(task.id)
            seen.add(content)
    print(f"Created {len(ours)} tasks.")


def _short(text: str) -> str:
    """Quoted, so that no control code in an item reaches the terminal."""
    return repr(text if len(text) <= 40 else f"{text[:18]}...{text[-19:]}")
