"""What goes wrong during the soak."""

import os
import signal
import threading
import time
from collections import Counter
from contextlib import suppress
from itertools import cycle

from benchmarks.live.soak.gauges import Process, children_of
from crowdjury.live.stored.store import lock_key
from kit.processes import wait_for
from kit.stack import Stack

PATIENCE = 240  # seconds to wait for something to kill


class Faults:
    """Of two workers, one is never killed itself, so that its memory can be watched. Its jobs and refits are."""

    def __init__(self, stack: Stack, project: int) -> None:
        self.stack, self.project, self.done = stack, project, Counter[str]()
        self.lasting, self.mortal = stack.start_worker(), stack.start_worker()
        self.every = (
            self.kill_job,
            self.flush_redis,
            self.delete_backend_and_webhooks,
            self.kill_refit,
            self.delete_records_copy,
            self.restart_label_studio,
            self.delete_records_file,
            self.kill_worker,
            self.connect_again,
            self.orphan_job,
        )

    def strike(self, seconds: float, pause: float, stop: threading.Event) -> None:
        """Every fault in turn, and each at least once. A flush would hide a leak, so the second half has no more."""
        began = time.monotonic()
        for number, fault in enumerate(cycle(self.every)):
            again = number >= len(self.every)
            due = min((number + 1) * pause, seconds) + began
            if stop.wait(max(due - time.monotonic(), 5)) or (again and time.monotonic() > began + seconds):
                return
            if not (again and fault == self.flush_redis and time.monotonic() > began + seconds / 2):
                fault()
                self.done[fault.__name__] += 1
                print(f"soak: {time.monotonic() - began:4.0f} s, {fault.__name__.replace('_', ' ')}", flush=True)

    def flush_redis(self) -> None:
        self._busy(self.lasting.pid, self.mortal.pid)
        self.stack.redis.flushall()

    def restart_label_studio(self) -> None:
        self._busy(self.lasting.pid, self.mortal.pid)
        self.stack.studio.restart()

    def delete_backend_and_webhooks(self) -> None:
        """Until the lead connects again, only polling notices the votes."""
        call = self.stack.studio.lead.call
        for backend in call("GET", "/api/ml/", project=self.project):
            call("DELETE", f"/api/ml/{backend['id']}")
        for project in call("GET", "/api/projects/")["results"]:  # the review too
            for hook in call("GET", "/api/webhooks/", project=project["id"]):
                call("DELETE", f"/api/webhooks/{hook['id']}/")

    def connect_again(self) -> None:
        self.stack.run("connect", self.project, "--yes")

    def delete_records_copy(self) -> None:
        def copies() -> list[dict]:
            return self.stack.studio.lead.call("GET", "/api/labels/")["results"]

        self.stack.studio.lead.call("DELETE", f"/api/labels/{copies()[0]['id']}/")
        wait_for(copies, "the record's copy to come back", PATIENCE, every=2)

    def delete_records_file(self) -> None:
        (file,) = self.stack.settings.state_dir.glob("records/*/*.json")
        file.unlink()
        wait_for(file.exists, "the record's file to come back", PATIENCE, every=2)

    def kill_job(self) -> None:
        while not _kill(self._busy(self.lasting.pid, self.mortal.pid, refit=False)[0].id):
            pass

    def kill_refit(self) -> None:
        while not _kill(self._busy(self.lasting.pid, self.mortal.pid, refit=True)[0].id):
            pass

    def kill_worker(self) -> None:
        """With whatever it runs, as when its container is killed."""
        children = self._busy(self.mortal.pid)
        self.mortal.kill()
        for child in children:
            _kill(child.id)
        self.mortal = self.stack.start_worker()

    def orphan_job(self) -> None:
        """The worker alone is killed, and what it had started goes on."""
        self._busy(self.mortal.pid)
        self.mortal.kill()
        self.mortal = self.stack.start_worker()

    def _busy(self, *workers: int, refit: bool | None = None) -> list[Process]:
        """Wait until the project is locked, and these workers have children. RQ gives a job a group of its own."""
        keys = [lock_key(self.project), *[f"crowdjury:refitting:{self.project}"] * bool(refit)]

        def children() -> list[Process]:
            found = children_of(*workers) if self.stack.redis.exists(*keys) == len(keys) else []
            return [child for child in found if refit in (None, child.group != child.id)]

        return wait_for(children, "a refit" if refit else "a job", PATIENCE, every=0.3)


def _kill(process: int) -> bool:
    with suppress(ProcessLookupError):
        os.kill(process, signal.SIGKILL)
        return True
    return False
