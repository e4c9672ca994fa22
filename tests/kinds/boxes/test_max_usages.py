"""A verdict has no more regions of a label than the form's `maxUsages` allows."""

import json

import pytest

from crowdjury.judge.ballots import collect_ballots
from crowdjury.judge.pipeline import judge
from crowdjury.labelstudio.config import parse_config
from crowdjury.labelstudio.tasks import read_task
from crowdjury.model.policy import make_policy
from kit.builders import annotation
from kit.regions import BOXES, box, image_data

DOG = box(70, "dog")
# People often miss the cat, so even a box that few of them drew is taken for real.
USUAL = [[DOG + box(5, "cat") * ((task + worker) % 5 < 3) for worker in range(5)] for task in range(20)]
TASKS = [[box(5, "cat") + DOG] * 3 + [box(40, "cat") + DOG] * 2, *USUAL]


def first_verdict(form):
    export = [
        {"id": n, "data": image_data(n), "annotations": [annotation(at, each) for at, each in enumerate(results, 1)]}
        for n, results in enumerate(TASKS, 1)
    ]
    row = judge(collect_ballots(map(read_task, export), parse_config(form)), make_policy({})).tasks.iloc[0]
    return [(region["x"], region["label"]) for region in json.loads(row["verdict"])], row["status"]


@pytest.mark.parametrize("place", ['value="cat"', 'name="label"'], ids=["on the label", "on the control"])
def test_of_two_cats_where_one_is_allowed_the_likelier_stands_and_the_task_stays_open(place):
    assert first_verdict(BOXES)[0] == [(5, "cat"), (40, "cat"), (70, "dog")]
    regions, status = first_verdict(BOXES.replace(place, f'{place} maxUsages="1"'))
    assert regions == [(5, "cat"), (70, "dog")]
    assert status != "settled"
