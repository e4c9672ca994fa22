"""crowdjury connect"""

from typing import Annotated, Any

import typer

from crowdjury.actions import connect as action
from crowdjury.actions.open_points import LEADERBOARD, OpenPoint, with_answers
from crowdjury.cli.project import ProjectId, Yes, confirm, log_command, open_project, print_plan
from crowdjury.cli.terminal import printable
from crowdjury.model.policy import as_list

_ANSWERS = {"y": True, "yes": True, "n": False, "no": False, "": None}


def connect(
    project_id: ProjectId,
    like: Annotated[
        int | None, typer.Option(metavar="ID", min=1, help="An earlier project: start from its policy and its people.")
    ] = None,
    backend_url: Annotated[str | None, typer.Option(help="Where Label Studio reaches crowdjury.")] = None,
    spending: Annotated[str | None, typer.Option(help="thrifty, usual or careful. Each gets its forecast.")] = None,
    min_votes: Annotated[int | None, typer.Option(help="The fewest votes that a task gets.")] = None,
    max_votes: Annotated[int | None, typer.Option(help="The most votes that a task gets.")] = None,
    confidence: Annotated[float | None, typer.Option(help="Ask until a verdict is this sure, as in 0.9.")] = None,
    target_error: Annotated[
        float | None, typer.Option(help="The share of verdicts that may be wrong, as in 0.05.")
    ] = None,
    budget: Annotated[int | None, typer.Option(help="The most votes that the whole project may take.")] = None,
    expert: Annotated[list[str] | None, typer.Option(help="An expert's email. Repeat it to name them all.")] = None,
    leaderboard: Annotated[bool, typer.Option("--leaderboard", help="Rank the models that the tasks name.")] = False,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Say what would change, and stop.")] = False,
    yes: Yes = False,
) -> None:
    """Hand a project to crowdjury: blind voting, tabs, and as many votes as each task needs."""
    project = open_project(project_id)
    flags: dict[str, Any] = {"spending": spending, "min_votes": min_votes, "max_votes": max_votes}
    flags |= {"confidence": confidence, "target_error": target_error}
    flags |= {"budget": budget, "experts": as_list(",".join(expert)) if expert else None}
    changes = {key: value for key, value in flags.items() if value is not None}
    plan = action.plan_connect(project, backend_url, changes, like)
    print_plan(project, plan.lines)
    if plan.offers:
        print("Choose how much to spend with --spending:" if len(plan.offers) > 1 else "The forecast:")
    for offer in plan.offers:
        print(f"  {'*' if offer['chosen'] else ' '} {printable(offer['text'])}")
    offered = [point for point in plan.points if point["key"] == LEADERBOARD]
    if leaderboard and not offered:
        print(
            "  - Adds no leaderboard: there is one already, or no two fields such as model_a and model_b name models."
        )
    for point in offered if leaderboard or yes or dry_run else ():
        print(f"  - {printable(point['text'])} {'Yes.' if leaderboard else 'For that, pass --leaderboard.'}")
    if dry_run:
        print("This was a dry run: nothing was changed.")
        return
    confirm(yes)
    points = [
        point | {"answer": True} if leaderboard and point in offered else point if yes else ask(point)
        for point in plan.points
    ]
    plan = plan._replace(policy_changes=with_answers(plan.policy_changes, project.record.policy, points))
    noticing = action.connect(plan)
    log_command(project, "connect", plan.title, plan.undo)
    settings = project.settings
    # A container's name means nothing to a browser, but a loopback address does.
    browsable = plan.url if plan.url.startswith(("http://127.", "http://localhost")) else settings.own_url
    print(f"Connected. {noticing}")
    print(f"Label Studio: {project.link}")
    print(f"Dashboard: {settings.public_url or browsable}/projects/{project_id}/")


def ask(point: OpenPoint) -> OpenPoint:
    try:
        while (typed := input(f"{point['text']} [y/n, or Enter to decide later]: ").strip().lower()) not in _ANSWERS:
            pass
    except EOFError:
        return point
    return point | {"answer": _ANSWERS[typed]}
