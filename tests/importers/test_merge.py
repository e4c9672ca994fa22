import pytest

from crowdjury.errors import UserError
from kit import samples
from kit.samples import FORMATS, column, export, judged, read, votes_of, write

TEXTS = ["one", "two", "three", "four"]


def _own_projects(form="json"):
    """A project for each of two people, who are both user 1, with the tasks in opposite orders."""
    rows = [({"text": text}, [label]) for text, label in zip(TEXTS, ["Yes", "Yes", "No", "No"], strict=True)]
    return [
        export(samples.project("sentiment", rows), form, "first"),
        export(samples.project("sentiment", rows[::-1], first_id=3), form, "second"),
    ]


@pytest.mark.parametrize("form", FORMATS)
def test_projects_merge_by_key_and_their_annotators_stay_distinct(form):
    found = judged(*_own_projects(form), key="text")
    assert column(found, "votes") == dict.fromkeys(TEXTS, 2)
    assert column(found, "label") == {"one": "Yes", "two": "Yes", "three": "No", "four": "No"}
    assert found.workers["worker"].nunique() == 2
    assert "--same-annotators" in " ".join(found.warnings)


def test_annotators_can_be_declared_the_same():
    found = judged(*_own_projects(), key="text", same_annotators=True)
    assert (found.workers["worker"].tolist(), found.set_aside) == (["1"], {"repeated vote": 4})


def test_a_policy_names_an_annotator_of_one_file_or_of_all():
    write("crowdjury.toml", '[defaults]\nexclude_annotators = ["second:1"]')
    assert judged(*_own_projects(), key="text").set_aside == {"excluded annotator": 4}
    write("crowdjury.toml", "[defaults]\nexclude_annotators = [1]")
    assert judged(*_own_projects(), key="text").set_aside == {"excluded annotator": 8}


def test_one_id_for_two_different_tasks_asks_for_a_key():
    with pytest.raises(UserError, match=r"second.json: task 3 has other data.*--key"):
        read(*_own_projects())


def test_files_with_no_task_in_common_suggest_a_key():
    rows = [({"text": "one"}, ["Yes"])]
    paths = [export(samples.project("sentiment", rows, first), "json", f"p{first}") for first in (1, 2)]
    assert "--key text" in read(*paths)[0].notes[0]


def test_a_key_that_tasks_lack_is_named_with_the_fields_there_are():
    with pytest.raises(UserError, match=r"first.json: task 1 has no 'url'.*'text'"):
        read(*_own_projects(), key="url")


def test_copies_of_a_task_in_one_project_merge_too():
    tasks = samples.project("sentiment", [({"text": "one"}, ["Yes"]), ({"text": "one"}, [None, "Yes"])])
    assert votes_of(judged(export(tasks), key="text")) == [("one", 1, "Yes"), ("one", 2, "Yes")]


@pytest.mark.parametrize("sides", [{}, {"left": "a", "right": "b"}])
def test_a_copy_with_its_sides_swapped_votes_for_the_same_item(sides):
    first = export(samples.project("pw", [({"k": 1, "a": "x", "b": "y"}, ["left"])]), "json", "p")
    second = export(samples.project("pw", [({"k": 1, "a": "y", "b": "x"}, ["right", "right"])]), "csv", "q")
    found = judged(first, second, key="k", **sides)
    assert [value for *_, value in votes_of(found)] == ["left"] * 3
    assert column(found, "label") == {"1": "left"}


def test_a_key_that_joins_different_comparisons_is_refused():
    with pytest.raises(UserError, match="different for each comparison"):
        read(export(samples.fruit()), key="a", left="a", right="b")


def test_a_table_without_annotators_is_one_persons_work_among_several():
    paths = write("a/votes.csv", "task,label\n1,yes\n"), write("b/votes.csv", "Task;Answer\n1;yes\n")
    assert votes_of(judged(*paths)) == [("1", "a/votes.csv", "yes"), ("1", "b/votes.csv", "yes")]


def test_a_file_given_twice_is_refused():
    path = export(samples.reviews())
    with pytest.raises(UserError, match="given twice"):
        read(path, path.absolute())
