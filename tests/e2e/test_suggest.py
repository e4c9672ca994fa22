import pytest

from crowdjury.errors import UserError
from kit.forms import PAIRWISE
from kit.proxy import Proxy
from kit.stack import Stack

TREES = ["oak", "elm", "ash", "fir", "yew"]


@pytest.fixture
def stack(studio, tmp_path):
    """The command needs Label Studio alone."""
    (tmp_path / "items.txt").write_text("\n".join(TREES))
    return Stack(studio, tmp_path, f"unix://{tmp_path}/absent.sock")


def pairs(project):
    return [frozenset(task["data"].values()) for task in project.tasks()]


def test_a_ranking_project_starts_from_a_list_and_never_gets_an_open_pair_twice(projects):
    project = projects.create(PAIRWISE, [], maximum_annotations=3)
    with pytest.raises(UserError, match="--items"):
        project.command("suggest")
    assert "Pass --create" in project.command("suggest", "--items", "items.txt")
    assert project.tasks() == []

    project.command("suggest", "--items", "items.txt", "--count", 6, "--create")
    assert set().union(*pairs(project)) == set(TREES)
    assert {task["overlap"] for task in project.tasks()} == {3}
    assert "Created 4 tasks" in project.command("suggest", "--items", "items.txt", "--count", 6, "--create")
    assert "Every pair has an open task" in project.command("suggest", "--create")
    assert len(pairs(project)) == len(set(pairs(project))) == 10


def test_the_late_import_of_a_killed_run_makes_no_duplicates(projects, studio):
    project = projects.create(PAIRWISE, [])
    words = ("suggest", "--items", "items.txt", "--count", 6, "--create")
    with Proxy(studio.url) as proxy:
        proxy.fault = lambda request: project.command(*words) and None if "/import" in request.path else None
        assert "Created 0 tasks" in project.command(*words, LABEL_STUDIO_URL=proxy.url)
    assert len(pairs(project)) == len(set(pairs(project))) == 6
