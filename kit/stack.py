"""crowdjury's own processes, started the way a user starts them."""

import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import cached_property
from pathlib import Path

import requests
from pydantic import SecretStr
from redis import Redis

from crowdjury.labelstudio.predictions import metas
from crowdjury.live.jobs.queue import ProjectQueue
from crowdjury.live.stored.metrics import counters
from crowdjury.live.stored.results import summary
from crowdjury.live.stored.state import State
from crowdjury.live.stored.store import Store
from crowdjury.readmodel.completion import Completion, completion
from crowdjury.settings import WEBHOOK_HEADER, Settings
from kit.processes import free_port, plain_environment, running, wait_for, wait_until_healthy
from kit.studio import Studio

CROWDJURY = (sys.executable, "-m", "crowdjury")


class Stack(ExitStack):
    """Leaving it stops whatever it started."""

    def __init__(self, studio: Studio, folder: Path, redis_url: str, port: int = 0, **variables: str) -> None:
        super().__init__()
        self.studio, self.folder, self.port = studio, folder, free_port(port)
        self.url, self.redis = f"http://127.0.0.1:{self.port}", Redis.from_url(redis_url)
        self.config = folder / "crowdjury.toml"
        folder.mkdir(parents=True, exist_ok=True)
        self.config.touch()
        self.environment = {
            "LABEL_STUDIO_URL": studio.url,
            "LABEL_STUDIO_API_KEY": studio.token,
            "REDIS_URL": redis_url,
            "CROWDJURY_PORT": str(self.port),
            "CROWDJURY_CONFIG": str(self.config),
            "CROWDJURY_STATE_DIR": str(folder.absolute() / "state"),
            "OPENBLAS_NUM_THREADS": "1",
        } | variables

    @property
    def settings(self) -> Settings:
        """What its logins and links are made from, whatever settings this process has."""
        given = {name.lower().removeprefix("crowdjury_"): value for name, value in self.environment.items()}
        return Settings.model_construct(
            port=self.port,
            state_dir=Path(given["state_dir"]),
            basic_auth_user=given.get("basic_auth_user", ""),
            basic_auth_pass=SecretStr(given.get("basic_auth_pass", "")),
            webhook_secret=SecretStr(given.get("webhook_secret", "")),
            label_studio_api_key=SecretStr(given["label_studio_api_key"]),
        )

    @cached_property
    def http(self) -> requests.Session:
        """A session that every route of the server lets in."""
        session, settings = self.enter_context(requests.Session()), self.settings
        session.headers.update(settings.login_headers | {WEBHOOK_HEADER: settings.hook_secret})
        return session

    def link(self, path: str = "/") -> str:
        """The link that logs a browser in."""
        return self.settings.login_link(path)

    def start_server(self, command: Sequence[str] = (*CROWDJURY, "serve"), **variables: str) -> subprocess.Popen:
        log = self.folder / "server.log"
        process = self.enter_context(running(command, log, self.environment | variables))
        wait_until_healthy(self.url, process, log, 120)
        return process

    def start_worker(self, command: Sequence[str] = (*CROWDJURY, "worker"), **variables: str) -> subprocess.Popen:
        return self.enter_context(running(command, self.folder / "worker.log", self.environment | variables))

    def run(self, *words: object) -> str:
        """Run a command, and return what it printed."""
        command = [*CROWDJURY, *map(str, words)]
        environment = plain_environment() | self.environment
        done = subprocess.run(command, cwd=self.folder, env=environment, capture_output=True, text=True, check=False)
        if done.returncode:
            raise RuntimeError(f"crowdjury {words[0]} failed:\n{done.stdout}{done.stderr}")
        return done.stdout

    def state(self, project: int) -> State:
        return Store(self.redis, project).state() or State()

    def counter(self, name: str) -> float:
        return counters(self.redis).get(name, 0)

    def settle(self, project: int, seconds: float = 120) -> State:
        """Ask for a job, and wait until one that began after this call finds nothing to write."""
        asked, queue = time.time(), ProjectQueue(self.redis, project)
        queue.add()

        def in_step() -> bool:
            state = self.state(project)
            return (state.health.confirmed_at or 0) >= asked and not state.mirror.drift and queue.recheck_in() is None

        try:
            wait_for(in_step, f"project {project} to be in step", seconds)
        except TimeoutError as error:
            raise TimeoutError(f"{error} The worker's log ends:\n{self.log('worker')[-3000:]}") from None
        return self.state(project)

    def wants_no_votes(self, project: int) -> bool:
        """Whether every task is settled or waits for an expert, by the mirror, and the worker is idle."""
        tasks = Store(self.redis, project).tasks()
        statuses = (
            [meta["status"] for meta in metas(task.ours[0].result).values()] if task.ours else ["collecting"]
            for task in tasks
        )
        state = self.state(project)
        idle = not (state.mirror.stale or state.health.behind_since or ProjectQueue(self.redis, project).pending())
        return idle and all(set(found) <= {"settled", "doubtful", "needs_expert"} for found in statuses)

    def completion(self, project: int) -> Completion:
        judged = summary(Store(self.redis, project))
        assert judged, f"project {project} has not been judged"
        return completion(judged, self.state(project).project.record, project)

    def send_webhook(self, project: int, action: str = "ANNOTATION_CREATED") -> requests.Response:
        return self.http.post(f"{self.url}/webhook", json={"action": action, "project": {"id": project}}, timeout=10)

    def log(self, part: str) -> str:
        path = self.folder / f"{part}.log"
        return path.read_text(errors="replace") if path.exists() else ""


@contextmanager
def serving(studio: Studio, folder: Path, redis_url: str, workers: int = 1, **variables: str) -> Iterator[Stack]:
    with Stack(studio, folder, redis_url, 0, **variables) as stack:
        for _ in range(workers):
            stack.start_worker()
        stack.start_server()
        yield stack
