"""A real Label Studio on loopback, with its calls home switched off, and people who use it."""

import shutil
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

import requests
import yaml

from kit.processes import ROOT, free_port, running, wait_until_healthy

PROGRAM = ROOT / ".tools" / "label-studio" / "bin" / "label-studio"
# A database with its tables made and nothing in them. Making them takes a minute, so `make` does it once.
BLANK = ROOT / ".tools" / "label-studio-blank"
LEAD, PASSWORD = "lead@example.com", "crowdjury-demo"
# What Label Studio needs before it will call a backend and a webhook on this machine.
LOCAL_ADDRESSES = {"LABEL_STUDIO_ML_BLOCK_LOCAL_IP": "false", "LABEL_STUDIO_SSRF_PROTECTION_ENABLED": "false"}


class User:
    """Somebody logged in, as in a browser."""

    def __init__(self, url: str, email: str, *, sign_up: bool = False) -> None:
        self.url, self.email, self.session = url, email, requests.Session()
        page = f"{url}/user/{'signup' if sign_up else 'login'}/"
        self.session.get(page, timeout=120)
        form = {"email": email, "password": PASSWORD, "how_find_us": "Other", "persist_session": "on"}
        form["csrfmiddlewaretoken"] = self.session.cookies["csrftoken"]
        self.session.post(page, data=form, timeout=120, allow_redirects=False)
        self.id = self.call("GET", "/api/current-user/whoami")["id"]

    def send(self, method: str, path: str, body: Any = None, **params: Any) -> requests.Response:
        return self.session.request(method, self.url + path, json=body, params=params, timeout=900)

    def call(self, method: str, path: str, body: Any = None, **params: Any) -> Any:
        response = self.send(method, path, body, **params)
        if not response.ok:
            raise RuntimeError(f"{method} {path} answered {response.status_code}: {response.text[:500]}")
        return response.json() if response.content else None

    def next_task(self, project: int) -> dict[str, Any] | None:
        """What the label stream serves, which takes one of the task's slots."""
        response = self.send("GET", f"/api/projects/{project}/next/")
        return response.json() if response.ok else None

    def submit(self, task: int, result: list[dict[str, Any]], **fields: Any) -> dict[str, Any]:
        return self.call("POST", f"/api/tasks/{task}/annotations/", {"result": result, **fields})


class Studio:
    restart: Callable[[], None]  # of one that `label_studio` started: with the same data, at the same address

    def __init__(self, url: str, folder: Path) -> None:
        self.url, self.database = url, folder / "label_studio.sqlite3"
        self.lead = User(url, LEAD)
        personal = self.lead.send("POST", "/api/token/")  # older versions have only legacy tokens
        self.token: str = (personal.json() if personal.ok else self.lead.call("GET", "/api/current-user/token"))[
            "token"
        ]
        self._users: dict[str, User] = {}

    def user(self, name: str) -> User:
        if name not in self._users:
            self._users[name] = User(self.url, f"{name}@example.com", sign_up=True)
        return self._users[name]

    def create_project(self, title: str, config: str, tasks: Sequence[Mapping[str, Any]], **settings: Any) -> int:
        """`tasks` are in Label Studio's import format."""
        project = self.lead.call("POST", "/api/projects/", {"title": title, "label_config": config, **settings})["id"]
        if tasks:
            self.import_tasks(project, tasks)
        return project

    def import_tasks(self, project: int, tasks: Sequence[Mapping[str, Any]]) -> None:
        """An import that meets another write in SQLite is retried by Label Studio, which then stores the bare tasks.

        It answers 201 all the same. So delete them, and import again.
        """
        sent = [kind for kind in ("annotation", "prediction") if any(task.get(f"{kind}s") for task in tasks)]
        for _ in range(10):
            reply = self.lead.call("POST", f"/api/projects/{project}/import", tasks, return_task_ids="true")
            if all(reply[f"{kind}_count"] for kind in sent):
                return
            for task in reply["task_ids"]:
                self.lead.call("DELETE", f"/api/tasks/{task}/")
        raise RuntimeError(f"Label Studio keeps importing the tasks without their annotations or predictions: {reply}")

    def tasks(self, project: int, **params: str) -> list[dict[str, Any]]:
        reply = self.lead.call("GET", "/api/tasks/", project=project, fields="all", page_size=100_000, **params)
        return sorted(reply["tasks"], key=lambda task: task["id"])


def stock_configs(pattern: str = "*/*/config.yml") -> Iterator[tuple[str, str]]:
    """The name and the labeling config of each template that comes with Label Studio."""
    for path in PROGRAM.parent.parent.glob(f"lib/*/site-packages/label_studio/annotation_templates/{pattern}"):
        yield (
            path.parent.name,
            yaml.safe_load(path.read_text())["config"] if path.suffix == ".yml" else path.read_text(),
        )


def stock_config(name: str) -> str:
    ((_, xml),) = stock_configs(f"*/{name}/config.yml")
    return xml


def choice(control: str, target: str, value: str) -> list[dict[str, Any]]:
    """A result as the editor submits it."""
    return [
        {"from_name": control, "to_name": target, "type": "choices", "value": {"choices": [value]}, "origin": "manual"}
    ]


def side(control: str, selected: str) -> list[dict[str, Any]]:
    return [
        {
            "from_name": control,
            "to_name": control,
            "type": "pairwise",
            "value": {"selected": selected},
            "origin": "manual",
        }
    ]


@contextmanager
def label_studio(
    folder: Path,
    port: int = 0,
    environment: Mapping[str, str] | None = None,
    program: Path = PROGRAM,
    *,
    stock: bool = False,
) -> Iterator[Studio]:
    """Start an empty one in `folder`. A `stock` one refuses local addresses, as Label Studio does by default."""
    variables = {**({} if stock else LOCAL_ADDRESSES), **(environment or {})}
    folder.mkdir(parents=True, exist_ok=True)
    if program == PROGRAM and (BLANK / "ready").exists():
        shutil.copy(BLANK / "label_studio.sqlite3", folder)
    with ExitStack() as server:
        studio = Studio(server.enter_context(_server(folder, port := free_port(port), variables, program)), folder)

        def restart() -> None:
            server.close()
            if server.enter_context(_server(folder, port, variables, program)) != studio.url:
                raise RuntimeError(f"Another program took port {port} while Label Studio restarted.")

        studio.restart = restart
        yield studio


@contextmanager
def _server(folder: Path, port: int, environment: Mapping[str, str], program: Path = PROGRAM) -> Iterator[str]:
    port = free_port(port)
    url, log = f"http://127.0.0.1:{port}", folder / "label-studio.log"
    switches = {
        "BASE_DATA_DIR": str(folder.absolute()),
        "HOST": url,
        "USERNAME": LEAD,
        "PASSWORD": PASSWORD,
        "LATEST_VERSION_CHECK": "false",
        "COLLECT_ANALYTICS": "false",
        "SENTRY_DSN": "",
        "FRONTEND_SENTRY_DSN": "",
        "FEATURE_FLAGS_OFFLINE": "true",
        "CONVERTER_DOWNLOAD_RESOURCES": "false",
    }
    variables = {f"LABEL_STUDIO_{name}": value for name, value in switches.items()}
    variables |= {"PYTHONPATH": str(ROOT / "kit" / "offline"), "DJANGO_SETTINGS_MODULE": "offline_settings"}
    command = [str(program), "start", "--no-browser", "--internal-host", "127.0.0.1", "--port", str(port)]
    with running(command, log, variables | dict(environment)) as process:
        wait_until_healthy(url, process, log)
        yield url


if __name__ == "__main__":
    shutil.rmtree(BLANK, ignore_errors=True)
    with _server(BLANK, 0, {}):
        pass
    (BLANK / "ready").touch()
