"""A simulated lead, who reads the dashboard and fills in its forms."""

import html
import random
import re
import threading
import time
from collections import Counter
from collections.abc import Callable
from functools import partial
from itertools import cycle

import pandas as pd
import requests

from benchmarks.live.soak.checks import table
from benchmarks.live.soak.people import HISTORY, People, despite_faults
from kit.processes import wait_for

# fmt: off
PAGES = (
    "", "tasks", "annotators", "ranking", "models", "suspects", "review", "details", "progress", "guideline", "manage",
    "downloads", "downloads/tasks.csv",
)
# fmt: on
PATIENCE = 300  # seconds for an action to get through the faults
ALLOWANCE = 12  # votes that a budget leaves


class Lead:
    def __init__(self, people: People) -> None:
        self.people, self.stack, self.session = people, people.stack, requests.Session()
        self.session.headers.update(self.stack.settings.login_headers)
        self.address = f"{self.stack.url}/projects/{people.project}/"
        self.done, self.orders = Counter[str](), 0
        self.crashes: list[str] = []  # pages that answered 500
        self.overspent: list[int] = []  # votes past each budget

    def work(self, pause: float, stop: threading.Event) -> None:
        """Every action in turn, and each at least once."""
        weakest = self.people.team[-1].email
        steps: list[Callable[[], object]] = [
            partial(self.act, "review", size="3"),
            partial(self.act, "set-aside", worker=weakest),
            lambda: self.act("vote", tasks=self._some_tasks()),
            partial(self.act, "restore", worker=weakest),
            lambda: self.act("send", tasks=self._some_tasks()),
            self._spend_a_budget,
        ]
        for number, step in enumerate(cycle(steps)):
            if stop.wait(pause) and number >= len(steps):
                break
            step()
        self.act("restore", worker=weakest)

    def read_pages(self) -> None:
        for page in (*PAGES, f"tasks/{random.randint(1, HISTORY)}"):
            self._checked(self.stack.http.get(self.address + page, timeout=120))

    def saved_verdicts(self) -> pd.DataFrame:
        return table(self.stack.http.get(f"{self.address}downloads/tasks.csv", timeout=120).text)

    def act(self, action: str, **typed: str) -> None:
        """A fault can lose a form or break an order off. The lead then starts again, as the page says."""
        wait_for(lambda: self._try(action, typed), f"the action {action!r}", PATIENCE, every=5)

    def _try(self, action: str, typed: dict[str, str]) -> bool:
        form = self._checked(self.session.get(f"{self.address}do/{action}", timeout=120))
        if not form.ok:
            return False
        self.orders += 1
        page = self._submit(form, typed)
        if "What will change" in page.text:
            page = self._submit(page, {"name": "Simulated lead"})
        if done := "Done</h2>" in page.text:
            self.done[action] += 1
        return done or "There is nothing to" in page.text

    def _submit(self, page: requests.Response, typed: dict[str, str]) -> requests.Response:
        """Send the page's form, and reload the answer for as long as it would reload itself."""
        fields = re.findall(r'<input [^>]*name="([^"]+)" value="([^"]*)"', page.text)
        form = {name: html.unescape(value) for name, value in fields} | typed
        page = self._checked(self.session.post(page.url, form, timeout=120))
        while "This page reloads by itself" in page.text:
            time.sleep(1)
            page = self._checked(self.session.get(page.url, timeout=120))
        return page

    def _checked(self, page: requests.Response) -> requests.Response:
        if page.status_code == 500:
            self.crashes.append(page.url)
        return page

    def _some_tasks(self) -> str:
        return ", ".join(map(str, random.sample(range(1, HISTORY + 1), 3)))

    def _spend_a_budget(self) -> None:
        """Imported tasks are open before we hear of them, so none are imported meanwhile."""
        people = self.people
        people.importing = False
        self.act("policy", budget=str(budget := self._spent() + ALLOWANCE))
        saved = time.time()
        wait_for(lambda: (self.stack.state(people.project).health.synced_at or 0) > saved, "the budget", PATIENCE, 1)
        budget = max(budget, self._spent())  # votes went on while a fault held the action up
        deadline = time.monotonic() + 90
        while self._spent() < budget and time.monotonic() < deadline:
            time.sleep(5)
        time.sleep(2 * people.thinking)
        self.overspent.append(self._spent() - budget)
        self.act("policy", budget="")
        people.importing = True

    def _spent(self) -> int:
        def ask() -> int | None:
            with despite_faults():
                return self.people.details()["total_annotations_number"]

        return wait_for(ask, "Label Studio", PATIENCE, every=2)
