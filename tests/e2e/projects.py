"""Small projects in the real Label Studio, and what the tests want to know about them."""

import json
import time
from contextlib import ExitStack
from unittest.mock import patch

import pandas as pd
from typer.testing import CliRunner

from crowdjury.cli import app
from crowdjury.errors import UserError
from crowdjury.labelstudio.predictions import SCORE_TOLERANCE
from kit.forms import BINARY, result
from kit.processes import wait_for

TEAM = [f"annotator-{number}" for number in range(1, 9)]
# Most tests here count slots, which is easiest where a task takes three votes, and more until it is 90% sure.
THREE_VOTES = "[defaults]\nmin_votes = 3\nconfidence = 0.9\n"


class Projects(ExitStack):
    def __init__(self, stack):
        super().__init__()
        self.stack, self.studio = stack, stack.studio
        if not stack.config.read_text():
            stack.config.write_text(THREE_VOTES)
            self.callback(stack.config.write_text, "")

    def use_default_policy(self):
        self.stack.config.write_text("")
        # With no keys of its own, a command takes those that a worker last saw, perhaps in the previous test.
        self.stack.redis.delete("crowdjury:config")

    def create(self, config, rows, **settings):
        """`rows` are (data, answers): a result or a letter (Y, N, L, R; "." for none) for each annotator in turn."""
        tasks = [
            {
                "data": data,
                "annotations": [
                    {
                        "completed_by": self.studio.user(name).id,
                        "result": result(answer) if isinstance(answer, str) else answer,
                        "ground_truth": False,
                    }
                    for name, answer in zip(TEAM, answers, strict=False)
                    if answer != "."
                ],
            }
            for data, answers in rows
        ]
        number = self.studio.create_project("Test project", config, tasks, **settings)
        self.callback(self.studio.lead.send, "DELETE", f"/api/projects/{number}/")
        return Project(self.stack, number)

    def binary(self, *votes, **settings):
        return self.create(BINARY, [({"text": f"private text {n}"}, row) for n, row in enumerate(votes)], **settings)


class Project:
    def __init__(self, stack, number):
        self.stack, self.studio, self.lead, self.id = stack, stack.studio, stack.studio.lead, number
        self.task_ids = [task["id"] for task in self.studio.tasks(number, include="id")]

    def command(self, name, *words, **variables):
        return run(self.stack, name, self.id, *words, **variables)

    def connect(self, **policy):
        self.set_policy(**policy)
        output = self.command("connect", "--yes")
        self.settle()
        return output

    def watch(self, **fields):
        """Add the backend as Label Studio's settings page does."""
        return self.lead.call(
            "POST", "/api/ml/", {"project": self.id, "url": self.stack.url, "title": "jury", **fields}
        )

    def set_policy(self, text="", **policy):
        keys = "".join(f"{key} = {json.dumps(value)}\n" for key, value in policy.items())
        if keys or text:
            shared = self.stack.config.read_text().partition("[projects.")[0]
            self.stack.config.write_text(f"{shared}[projects.{self.id}]\n{keys}{text.replace('ID', str(self.id))}")

    def settle(self):
        # The worker leaves a changed backend alone until Label Studio must have saved it. By now it has.
        self.stack.redis.set(f"crowdjury:recheck:{self.id}", time.time(), xx=True, keepttl=True)
        return self.stack.settle(self.id)

    def details(self):
        return self.lead.call("GET", f"/api/projects/{self.id}/")

    def tasks(self):
        return self.studio.tasks(self.id)

    def task(self, index):
        only = {"filter": "filter:tasks:id", "operator": "equal", "type": "Number", "value": self.task_ids[index]}
        (task,) = self.studio.tasks(self.id, query=json.dumps({"filters": {"conjunction": "and", "items": [only]}}))
        return task

    def vote(self, index, annotator, letter, **fields):
        return self.studio.user(TEAM[annotator]).submit(self.task_ids[index], result(letter), **fields)

    def meta(self, index):
        return meta(self.task(index))

    def wait_for_meta(self, index, **expected):
        """Without asking for a job: only Label Studio's own webhook can bring this about."""
        wait_for(lambda: expected.items() <= self.meta(index).items(), f"task {index} to have {expected}", 60, 0.3)

    def listed(self, path):
        return self.lead.call("GET", path, project=self.id)

    def everything(self):
        """The whole project, but for the stamps that any write moves."""

        def unstamped(row):
            return {key: value for key, value in row.items() if key not in ("updated_at", "updated_by")}

        lists = {path: self.listed(path) for path in ("/api/ml/", "/api/webhooks/", "/api/dm/views/")}
        return {"project": unstamped(self.details()), "tasks": list(map(unstamped, self.tasks())), **lists}

    def tab(self, title):
        views = self.lead.call("GET", "/api/dm/views/", project=self.id)
        return next(view["id"] for view in views if view["data"]["title"] == title)

    def in_tab(self, title):
        reply = self.lead.call("GET", "/api/tasks/", view=self.tab(title), include="id", page_size=1000)
        return {task["id"] for task in reply["tasks"]}

    def assert_second_job_writes_nothing(self):
        self.settle()
        before = self.tasks()
        self.stack.redis.delete(f"crowdjury:project:{self.id}:state")  # so that it reads and judges everything anew
        self.settle()
        assert _stored(self.tasks()) == _stored(before)

    def assert_matches_infer(self, folder):
        """The live predictions are those of `crowdjury infer` on the project's export. Returns its tasks.csv."""
        export = self.lead.send("GET", f"/api/projects/{self.id}/export", exportType="JSON", download_all_tasks="true")
        (folder / "export.json").write_bytes(export.content)
        (folder / "config.xml").write_text(self.details()["label_config"])
        own = self.stack.config.read_text().replace(THREE_VOTES, "").replace(f"projects.{self.id}", "defaults")
        (folder / "policy.toml").write_text(own)
        flags = ["--label-config", folder / "config.xml", "--config", folder / "policy.toml"]
        run(self.stack, "infer", folder / "export.json", "--out", folder / "out", *flags)
        table = pd.read_csv(folder / "out" / "tasks.csv", index_col="task")
        judged = table[table["votes"] > 0]
        live = {task["id"]: task for task in self.tasks()}
        assert len(judged)
        for task, row in judged.iterrows():
            (prediction,) = ours(live[task])
            assert meta(live[task])["verdict"] == row["label"]
            assert meta(live[task])["votes"] == row["votes"]
            assert abs(prediction["score"] - row["confidence"]) <= SCORE_TOLERANCE + 1e-3
        return table


def run(stack, *words, **variables):
    """Run a command in this process, which saves its start-up. A failure raises UserError with all that it said."""
    with patch.dict("os.environ", stack.environment | variables):
        done = CliRunner().invoke(app, list(map(str, words)), catch_exceptions=False)
    if done.exit_code:
        raise UserError(done.output)
    return done.output


def ours(task):
    return [prediction for prediction in task["predictions"] if prediction["model_version"] == "crowdjury"]


def meta(task):
    found = ours(task)
    return found[0]["result"][0]["meta"] if found and found[0]["result"] else {}


def assert_not_stranded(tasks):
    """No duplicate prediction; no task open but full, or closed a vote short."""
    for task in tasks:
        rows = [annotation for annotation in task["annotations"] if not annotation["was_cancelled"]]
        assert len(ours(task)) <= 1
        assert task["total_annotations"] == len(rows)
        if task["is_labeled"]:
            assert task["overlap"] <= len({annotation["completed_by"] for annotation in rows})
            assert meta(task)["status"] in ("settled", "doubtful", "needs_expert")
        else:
            assert task["overlap"] > len(rows)
            assert meta(task).get("status") != "settled"


def _stored(tasks):
    return [
        (
            task["updated_at"],
            task["overlap"],
            task["is_labeled"],
            [(p["id"], p["updated_at"]) for p in task["predictions"]],
        )
        for task in tasks
    ]
