"""The record's file and its copy, and how each mends the other. tests/e2e/test_record.py has Label Studio."""

import stat
from concurrent.futures import ThreadPoolExecutor

import pytest
from msgspec import json
from msgspec.structs import replace

from crowdjury.errors import UserError
from crowdjury.labelstudio import record_store
from crowdjury.labelstudio.http import LabelStudioError
from crowdjury.labelstudio.record import ExpertAnswer, Record
from crowdjury.labelstudio.record_store import RecordStore
from crowdjury.model.tasks import Annotation, Item
from crowdjury.settings import Settings
from kit.memory_studio import MemoryStudio


@pytest.fixture
def studio():
    studio = MemoryStudio([])
    studio.label = None
    return studio


@pytest.fixture
def machine(studio, tmp_path):
    return lambda name="ours": RecordStore(Settings.model_construct(state_dir=tmp_path / name), studio, studio.details)


def set_budget(store, budget):
    return store.change(lambda record: replace(record or Record(), policy={"budget": budget}))


def test_reading_a_project_without_a_record_leaves_no_trace(machine, studio, tmp_path):
    assert machine().read() is None
    assert (studio.label, list(tmp_path.iterdir())) == (None, [])


def test_only_the_owner_can_read_the_file(machine, tmp_path):
    set_budget(machine(), 1)
    assert {stat.S_IMODE(path.stat().st_mode) for path in tmp_path.rglob("*")} == {0o700, 0o600}


def test_the_later_revision_wins_in_either_place(machine, studio):
    set_budget(machine(), 1)
    older = studio.label
    later = set_budget(machine("other"), 2)
    assert machine().read() == machine().on_disk() == later
    studio.label = older
    assert machine().read() == later == studio.record


@pytest.mark.parametrize("edit", [{"data": "e30="}, {"sha256": ""}, {"format": 99}, {"data": None}])
def test_an_edited_copy_loses_even_if_it_was_the_later_one(machine, studio, edit):
    ours = set_budget(machine(), 1)
    set_budget(machine("other"), 2)
    studio.label["value"] |= edit
    assert machine().read() == ours == studio.record


def test_another_projects_copy_is_not_taken_for_this_ones(machine, studio):
    ours, other = set_budget(machine(), 1), MemoryStudio([])
    other.details["id"] = 8
    for budget in range(3):
        other.policy = {"budget": budget}
    studio.label = other.label | {"title": studio.label["title"]}
    assert machine().read() == ours


@pytest.mark.parametrize("content", [None, b"", b"{", b"\xff"])
def test_a_lost_or_damaged_file_is_mended_from_the_copy(machine, content):
    ours = set_budget(store := machine(), 1)
    store.path.unlink() if content is None else store.path.write_bytes(content)
    assert store.read() == store.on_disk() == ours


def test_a_record_that_is_whole_nowhere_is_refused_until_it_is_cleared(machine, studio):
    set_budget(store := machine(), 1)
    store.path.unlink()
    studio.label["value"] = "mine now"
    with pytest.raises(UserError, match="crowdjury forget 7"):
        store.read()
    store.clear()
    assert store.read() is None


def test_another_machine_does_not_bring_back_what_was_cleared(machine):
    set_budget(machine(), 1)
    machine("other").clear()
    assert (machine().read(), machine("other").read()) == (None, None)


@pytest.mark.parametrize("other", ["Label Studio", "project"])
def test_a_file_is_not_used_for_another(machine, studio, other):
    set_budget(machine(), 1)
    studio.label = None
    if other == "project":
        studio.details["created_at"] = "2026-02-02"
    else:
        studio.url = "http://other.invalid"
    assert machine().read() is None


def test_a_change_that_label_studio_refuses_is_kept_and_copied_later(machine, studio, monkeypatch):
    def refuse(*_):
        raise LabelStudioError("Label Studio answered 413.", 413)

    set_budget(store := machine(), 1)
    with monkeypatch.context() as patched:
        patched.setattr(studio, "_save_label", refuse)
        ours = set_budget(store, 2)
    assert "413" in store.warning and studio.record != ours
    assert (store.read(), studio.record, store.warning) == (ours, ours, "")


def test_changes_made_at_once_are_all_kept(machine):
    def ask(task):
        machine().change(lambda record: replace(record, asked=record.asked | {task: 1}))

    set_budget(machine(), 1)
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(ask, range(12)))
    assert len(machine().read().asked) == 12


def test_a_newer_releases_record_is_not_overwritten(machine, monkeypatch):
    with monkeypatch.context() as patched:
        patched.setattr(record_store, "FORMAT", record_store.FORMAT + 1)
        set_budget(machine("other"), 1)
    with pytest.raises(UserError, match="newer crowdjury"):
        set_budget(machine(), 2)


def test_an_experts_answer_of_format_2_is_read():
    """Annotations are stored by position, so they may only grow at the end. Never edit this literal."""
    stored = """{"task":5,"draw":"a","withdrawn":true,"annotation":[9,3,"2026",
    [["label","choices","{}",true,"Yes","manual"]],false,true,1.5,4,6,false,true,"2025",false,false]}"""
    items = (Item("label", "choices", "{}", accepted=True, suggested="Yes", origin="manual"),)
    fields = {"flagged": True, "seconds": 1.5, "parent_prediction": 4, "editor": 6, "prefilled": True}
    row = Annotation(id=9, worker=3, stamp="2026", items=items, created="2025", **fields)
    assert json.decode(stored, type=ExpertAnswer) == ExpertAnswer(5, row, "a", withdrawn=True)
