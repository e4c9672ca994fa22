"""Run the demo: python -m demo [--votes FILE]"""

import argparse
import os
import shutil
import signal
import sys
import tempfile
import webbrowser
from collections import Counter
from pathlib import Path

from crowdjury.errors import UserError
from crowdjury.labelstudio.predictions import metas
from crowdjury.live.stored.store import Store
from demo import regions, scenes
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
        say(f"\nA blind review of {stack.state(projects[0]).project.title!r} waits for you, the lead.")
        say("Press an answer's number, then Ctrl+Enter. The dashboard shows the measured error as you go.")
        say(stack.run("review", projects[0]).splitlines()[-1])
        _links(stack)
        if sys.stdout.isatty() and (sys.platform == "darwin" or os.environ.get("DISPLAY")):
            webbrowser.open(stack.link())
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
    return projects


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
    tasks = Store(stack.redis, project).tasks()
    statuses = Counter(meta["status"] for task in tasks if task.ours for meta in metas(task.ours[0].result).values())
    counts = ", ".join(f"{count} {status.replace('_', ' ')}" for status, count in statuses.most_common())
    votes = sum(len(task.submitted) for task in tasks)
    return f"{stack.state(project).project.title!r}: {len(tasks)} tasks, {votes} votes; {counts}."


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
