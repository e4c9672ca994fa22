"""Reading a table of votes: values of any type, repeats, and bad input."""

from datetime import date

import pandas as pd
import pytest

from crowdjury.engines.labels import infer_labels


def table(rows, **options):
    return pd.DataFrame(rows, columns=["task", "worker", "label"], **options)


@pytest.mark.parametrize(
    "values",
    [("a", "b"), (False, True), (1, "2"), (1, 2.5), (("x", 1), ("y", 2)), (2**70, 3), (date(2020, 1, 1), "today")],
    ids=repr,
)
def test_ids_and_labels_come_back_as_they_went_in(values):
    first, second = values
    result = infer_labels(table([(first, first, second), (first, second, second)], dtype=object), gold={second: first})
    assert {repr(task): repr(label) for task, label in result.tasks["label"].items()} == {
        repr(first): repr(second),
        repr(second): repr(first),
    }
    for returned in (result.workers.index, result.probabilities.columns, result.weights["worker"]):
        assert set(map(repr, returned.tolist())) == set(map(repr, values))


def test_unused_categories_are_classes_but_not_tasks_or_workers():
    votes = pd.DataFrame(
        {
            "task": pd.Categorical(["t"], ["unused", "t"]),
            "worker": pd.Categorical(["ann"], ["idle", "ann"]),
            "label": pd.Categorical(["no"], ["yes", "no", "maybe"]),
        }
    )
    result = infer_labels(votes)
    assert list(result.tasks.index) == ["t"]
    assert list(result.workers.index) == ["ann"]
    assert list(result.probabilities) == ["yes", "no", "maybe"]


def test_a_worker_who_repeats_a_task_has_one_vote_their_most_frequent():
    votes = table([("t", "ann", "b"), ("t", "ann", "a"), ("t", "ann", "b"), ("t", "bob", "a"), ("t", "cy", "a")])
    result = infer_labels(votes, "majority")
    assert result.tasks.loc["t", ["label", "votes"]].tolist() == ["a", 3]
    assert result.workers.loc["ann", "accuracy"] == 0


def test_a_worker_whose_answers_tie_has_no_vote_and_the_task_stays():
    result = infer_labels(table([("t", "ann", "a"), ("t", "ann", "b"), ("u", "bob", "b")]))
    assert result.tasks["votes"].to_dict() == {"t": 0, "u": 1}
    assert list(result.workers.index) == ["bob"]


GOOD = table([("t", "ann", "a"), ("t", "bob", "b")])


@pytest.mark.parametrize(
    ("votes", "gold", "message"),
    [
        (GOOD.to_dict(), None, "must be a DataFrame.*not a dict"),
        (GOOD.rename(columns={"worker": "user"}), None, r"no column 'worker'.*has \['task', 'user', 'label'\]"),
        (pd.concat([GOOD, GOOD["label"]], axis=1), None, "more than one column 'label'"),
        (GOOD.assign(label=["a", None]), None, "'label' is empty in 1 of 2 rows, first in row 1"),
        (GOOD.assign(label=[["a"], ["b"]]), None, "each label must be hashable"),
        (GOOD, ["a"], "gold must be a mapping or a Series.*not a list"),
        (GOOD, {"t": None}, "gold has task 't' with label None"),
        (GOOD, {"t": ["a"]}, "is not hashable"),
        (GOOD, pd.Series(["a", "b"], index=["t", "t"]), "gold gives task 't' both 'a' and 'b'"),
        (GOOD.astype({"label": "category"}), {"t": "c"}, r"'c' of task 't' is not a class: choose from \['a', 'b'\]"),
    ],
)
def test_bad_input_is_refused_with_its_cause(votes, gold, message):
    with pytest.raises(ValueError, match=message):
        infer_labels(votes, gold=gold)
