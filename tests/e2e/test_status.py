"""What a script learns of a live project."""

import json

from typer.testing import CliRunner

from crowdjury.cli import app


def test_status_checks_until_the_project_is_finished_and_says_what_the_api_says(projects):
    project = projects.binary("YYY", "NNN", "YYY", "")
    project.connect(min_votes=3, reviews=0)

    def status(*words):
        return CliRunner().invoke(app, ["status", *map(str, words)], env=project.stack.environment)

    waiting = status(project.id, "--check")
    assert waiting.exit_code == 3 and "not finished" in waiting.stdout and "3 of 4 tasks" in waiting.stdout
    assert status(project.id).exit_code == 0

    for annotator in range(3):
        project.vote(3, annotator, "N")
    project.settle()
    done = status(project.id, "--check", "--json")
    found = json.loads(done.stdout)
    assert (done.exit_code, found["finished"], found["next_step"]["name"]) == (0, True, "download")
    assert found.items() <= project.stack.http.get(f"{project.stack.url}/api/v1/projects/{project.id}").json().items()
    assert found in json.loads(status("--json").stdout)["projects"]
    assert json.loads(project.command("export", "--out", "out", "--json"))["status"].items() <= found.items()
