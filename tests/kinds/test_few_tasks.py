"""Between full fits, a few tasks are judged by the last one's parameters. The contract test has the plain cases."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from crowdjury.model.parameters import NeedsFullFit
from kit.crowds import labels, labels_copiers, labels_drift, labels_models
from kit.few_tasks import assert_alike, project


def with_models(n_classes=3):
    """Two models, one with scores, that also answer the 20 tasks on which nobody voted."""
    crowd = labels.simulate(0, labels.skills(0, 6, n_classes=n_classes), 700, votes=(1, 3))
    scored = labels_models.model(0, crowd, np.linspace(0.4, 1, 700), "scored")
    models = pd.concat([scored, labels_models.model(1, crowd, 0.8, "plain").assign(score=np.nan)])
    return project("label", crowd.votes.query("task >= 20"), {0: 1, 30: 0}, models)


def many_classes():
    crowd = labels.simulate(0, labels.skills(0, 8, n_classes=24), 400, votes=(1, 5))
    return project("label", labels.with_look_alikes(0, crowd, 0.5).votes.query("task > 0"), {0: 1, 30: 0})


# Each with what its full fit must have found, for the case to test anything.
PROJECTS = {
    "labels with copiers": (
        lambda: project("label", labels_copiers.copying(0, 400).votes),
        lambda fit: len(fit.copiers),
    ),
    "labels with a change": (
        lambda: project("label", labels_drift.drifting(0, 600, 5).votes),
        lambda fit: len(fit.changes),
    ),
    "labels with models": (with_models, lambda fit: (fit.model_weights > 0).sum() == 2),
    "many classes": (many_classes, lambda fit: len(fit.parameters.shared["mix-ups"][0])),
}


@pytest.mark.parametrize("name", PROJECTS)
def test_unchanged_tasks_are_judged_as_the_full_fit_judged_them(name):
    build, is_exercised = PROJECTS[name]
    whole = build()
    full, tasks = whole.fit(), sorted(whole.ballots.data)
    assert is_exercised(full)
    for some in (tasks[:1], tasks[1:2], tasks[-1:], tasks[::5]):
        fit = whole.judge(some, full)
        assert set(some) <= set(fit.tasks.index)
        assert_alike(fit, full)


def test_a_class_that_the_full_fit_never_saw_needs_another():
    votes = labels.simulate(0, labels.skills(0, 6), 30).votes
    full = project("label", votes).fit()
    with pytest.raises(NeedsFullFit, match="one of the classes is new"):
        project("label", votes.assign(label=votes["label"].mask(votes["task"] == 3, 7))).judge([3], full)


@pytest.mark.parametrize("engine", ["majority", "dawid-skene"])
def test_a_baseline_has_no_parameters_and_takes_none(engine):
    votes = labels.simulate(0, labels.skills(0, 6), 30).votes
    baseline = project("label", votes, engine=engine)
    assert baseline.fit().parameters is None
    with pytest.raises(NeedsFullFit):
        baseline.judge([3], project("label", votes).fit())


def test_a_model_that_the_full_fit_never_saw_has_no_weight():
    whole = with_models()
    full, said = whole.fit(), whole.ballots.models
    models = pd.concat([said, said.drop_duplicates("task").assign(model="a new one", answer="0")])
    assert_alike(replace(whole, ballots=replace(whole.ballots, models=models)).judge(range(40), full), full)
