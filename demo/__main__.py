"""Run the demo: python -m demo [--votes FILE]"""

import argparse
import html
import os
import shutil
import signal
import sys
import tempfile
import webbrowser
from pathlib import Path

from crowdjury.errors import UserError
from crowdjury.live.stored.store import Store
from demo import evaluation, regions, scenes
from demo.recording import Recording
from kit.crowd import label_until_done
from kit.processes import ROOT
from kit.stack import CROWDJURY, Stack
from kit.studio import LEAD, PASSWORD, label_studio

FOLDER = ROOT / ".demo"
# The crowd moves from one idle project to the next, whose first votes would each time go unnoticed for up to 30 s.
POLLING = {"CROWDJURY_INTERVAL": "5"}


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m demo")
    parser.add_argument("--votes", type=Path, help="replay the votes of this file in place of the simulated crowd")
    parser.add_argument("--folder", type=Path, default=FOLDER, help="for the database and the logs")
    parser.add_argument("--tasks", type=int, default=100, help="in the binary project; the others have fewer")
    flags = parser.parse_args()
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, _interrupt)
    try:
        run(flags.folder, Recording(flags.votes) if flags.votes else None, flags.tasks)
    except KeyboardInterrupt:
        say("Everything is stopped.")
    except UserError as error:
        sys.exit(f"Error: {error}")


def run(folder: Path, recording: Recording | None, size: int) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    folder = Path(tempfile.mkdtemp(prefix="run-", dir=folder))
    state = tempfile.mkdtemp(prefix="crowdjury-")  # a Unix socket needs a short path
    say(f"Starting Label Studio and crowdjury. Logs: {os.path.relpath(folder)}")
    with (
        label_studio(folder, 8080, stock=True) as studio,
        Stack(studio, folder, f"unix://{state}/redis.sock", 9090, CROWDJURY_STATE_DIR=state, **POLLING) as stack,
    ):
        stack.callback(shutil.rmtree, state)
        stack.start_server((*CROWDJURY, "up"), REDIS_URL="")
        projects = _replay(stack, recording) if recording else _simulate(stack, size)
        for project in projects:
            say(_summary(stack, project))
        if recording:  # nobody knows its truth
            say("\nYou are the lead: the dashboard's one button goes on from here.")
        else:
            _evaluate(stack)
        _links(stack)
        if sys.stdout.isatty() and (sys.platform == "darwin" or os.environ.get("DISPLAY")):
            _open(stack.link(f"/projects/{projects[0]}/"), folder)
        while True:
            signal.pause()


def _simulate(stack: Stack, size: int) -> list[int]:
    chosen = [scenes.rings(size), scenes.landscapes(10, min(size // 3, 45))]
    crowd = [stack.studio.user(name) for name in scenes.CROWD]
    for number, user in enumerate(crowd, 1):
        user.call("PATCH", f"/api/users/{user.id}/", {"first_name": "Simulated", "last_name": str(number)})
    people = [user.id for user in crowd]

    def connect(some: list[scenes.Scene]) -> list[int]:
        return [_connect(stack, scene.title, scene.config, scene.rows(people), scene.policy) for scene in some]

    projects = connect(chosen)
    _links(stack)
    later = [regions.entities(size // 5), regions.shapes(size // 5)]  # after the links, so as not to delay them
    chosen, projects = chosen + later, projects + connect(later)
    for project, scene in zip(projects, chosen, strict=True):
        if scene.earlier:
            say(f"{scene.title!r} is joined halfway: {scene.earlier} tasks had {scenes.FIXED_OVERLAP} votes already.")
        link = stack.link(f"/projects/{project}/")
        say(f"{len(crowd)} simulated annotators are at work on {scene.title!r}: {link}")
        while not stack.wants_no_votes(project):
            label_until_done(crowd, project, scene.answer, lambda: stack.wants_no_votes(project), pause=1.5)  # noqa: B023
            stack.settle(project)
        _review(stack, project, scene)
    return projects


def _evaluate(stack: Stack) -> None:
    project, crowd = evaluation.start(stack), [stack.studio.user(name) for name in scenes.CROWD[:5]]
    say(f"{len(crowd)} simulated annotators compare four models' answers: {stack.link(f'/projects/{project}/')}")
    say(evaluation.vote(stack, project, crowd))


def _review(stack: Stack, project: int, scene: scenes.Scene) -> None:
    """Give the true answers, as the lead, until the project is finished."""
    lead, ids = stack.studio.lead, [task["id"] for task in stack.studio.tasks(project, include="id")]
    say(f"A simulated expert reviews {scene.title!r}.")
    while not (found := stack.completion(project)).finished:
        if found.next_step.name == "send":
            rows = stack.http.get(f"{stack.url}/api/v1/projects/{project}/tasks?page_size=1000").json()["rows"]
            tasks = [str(row["task"]) for row in rows if row["status"] == "needs_expert"]
            stack.run("send", project, ",".join(tasks), "--yes")
        elif not (review := stack.state(project).project.record.review):
            stack.run("review", project)
        else:
            while copy := lead.next_task(review):
                lead.submit(copy["id"], scene.truth(ids.index(copy["meta"]["task"])), lead_time=6)
        stack.settle(project)


def _replay(stack: Stack, recording: Recording) -> list[int]:
    rows = [{"data": data} for data in recording.tasks]
    project = _connect(stack, recording.title, recording.config, rows, recording.policy)
    _links(stack)
    say(f"{recording.title}: each task gets its recorded votes for as long as crowdjury asks for more.")
    used = recording.replay(stack, project)
    say(f"crowdjury asked for {used:,} of the file's {recording.size:,} votes.")
    return [project]


def _connect(stack: Stack, title: str, config: str, tasks: list[dict], policy: str) -> int:
    project = stack.studio.create_project(title, config, tasks)
    stack.config.write_text(stack.config.read_text() + policy.replace("projects.ID", f"projects.{project}"))
    stack.run("connect", project, "--yes")
    stack.settle(project)
    return project


def _summary(stack: Stack, project: int) -> str:
    found, title = stack.completion(project), stack.state(project).project.title
    votes = sum(len(task.submitted) for task in Store(stack.redis, project).tasks())
    quality = "; ".join(each.text for each in found.quality)
    return f"{title!r} is {'' if found.finished else 'not '}finished: {found.tasks} tasks, {votes} votes; {quality}."


def _open(link: str, folder: Path) -> None:
    """The link holds the secret, and any account can read a browser's command line. Only ours can read `folder`."""
    page = folder.absolute() / "dashboard.html"
    page.write_text(f'<meta http-equiv="refresh" content="0; url={html.escape(link)}">')
    webbrowser.open(page.as_uri())


def _links(stack: Stack) -> None:
    say(f"\nLabel Studio: {stack.studio.url}/projects/  (log in as {LEAD}, password {PASSWORD})")
    say(f"Dashboard:    {stack.link()}  (Ctrl-C stops everything)\n")


def _interrupt(*_: object) -> None:
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, signal.SIG_IGN)  # a second Ctrl-C must not cut the clean-up short
    raise KeyboardInterrupt


def say(line: str) -> None:
    print(line, flush=True)


main()
