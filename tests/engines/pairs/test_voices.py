"""Annotators who copy each other, or whose skill changes."""

import pandas as pd
import pytest

from crowdjury.engines.pairs import infer_ranking
from kit.crowds.pairs_voices import KINDS, project_of

every_kind = pytest.mark.parametrize("kind", KINDS)


@every_kind
def test_two_copiers_are_named_and_weigh_as_one(kind):
    project = project_of("copier", kind, seed=0)
    result = infer_ranking(project.votes, per_task=project.per_task)
    weight = result.weights.groupby("worker")["weight"].mean()
    assert result.copiers[["worker", "other"]].values.tolist() == [[0, 1]]
    assert weight[0] + weight[1] == pytest.approx(weight[2:].mean(), rel=0.4)
    assert (result.tasks["votes"] == 5).all()


@every_kind
def test_an_annotator_who_stops_caring_is_named_and_their_later_votes_weigh_little(kind):
    project = project_of("tires", kind, seed=0)
    start = pd.Timestamp("2025-01-01", tz="UTC")
    votes = project.votes.assign(time=(start + pd.to_timedelta(project.votes["time"], "h")).astype(str))
    result = infer_ranking(votes.sample(frac=1, random_state=0), per_task=project.per_task)
    weight = result.weights.query("worker == 1").set_index("task")["weight"]
    assert result.changes["worker"].tolist() == [1]
    assert (result.changes["since"][0] - start) / pd.Timedelta("1h") == pytest.approx(200, abs=40)
    assert weight.loc[250:].mean() < weight.loc[:150].mean() / 3


@every_kind
def test_honest_annotators_are_not_named(kind):
    project = project_of("honest", kind, seed=0)
    result = infer_ranking(project.votes, per_task=project.per_task)
    assert result.copiers.empty and result.changes.empty
