"""Between full fits, a few tasks are judged by the last one's parameters. The contract test has the plain cases."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from crowdjury.engines.regions.geometry import BOX, SPAN
from crowdjury.kinds.order.answers import as_answer
from crowdjury.model.parameters import NeedsFullFit
from kit.crowds import (
    labels,
    labels_copiers,
    labels_drift,
    labels_models,
    pairs,
    pairs_models,
    pairs_voices,
    ratings,
    regions,
    sets,
)
from kit.few_tasks import assert_alike, project

pytestmark = pytest.mark.slow


def with_models(n_classes=3):
    """Two models, one with scores, that also answer the 20 tasks on which nobody voted."""
    crowd = labels.simulate(0, labels.skills(0, 6, n_classes=n_classes), 700, votes=(1, 3))
    scored = labels_models.model(0, crowd, np.linspace(0.4, 1, 700), "scored")
    models = pd.concat([scored, labels_models.model(1, crowd, 0.8, "plain").assign(score=np.nan)])
    return project("label", crowd.votes.query("task >= 20"), {0: 1, 30: 0}, models)


def many_classes():
    crowd = labels.simulate(0, labels.skills(0, 8, n_classes=24), 400, votes=(1, 5))
    return project("label", labels.with_look_alikes(0, crowd, 0.5).votes.query("task > 0"), {0: 1, 30: 0})


def comparisons(crowd, gold=(), models=None):
    votes = crowd.votes.query("task >= 5")
    side = np.where(
        votes["winner"].isna(), "tie", np.where(votes["winner"].eq(votes["left"]).fillna(False), "left", "right")
    )
    whole = project("comparison", votes.assign(side=side), dict.fromkeys(gold, "left"), models, per_task=crowd.per_task)
    data = crowd.votes.drop_duplicates("task").set_index("task")[["left", "right"]].astype(str).to_dict("index")
    return replace(whole, ballots=replace(whole.ballots, data=data))


def ranking(**how):
    """The first five tasks have no votes. Some pairs come twice, and some edges are reversed to break cycles."""
    rng = np.random.default_rng(0)
    return comparisons(pairs.recurring(rng, pairs.crowd(rng, 8), 30, 300, 3, **how), gold=[0, 20])


def advised(kind):
    rng = np.random.default_rng(0)
    crowd = pairs_models.KINDS[kind](rng, pairs.crowd(rng, 8), 2)
    return comparisons(crowd, models=pairs_models.answers_of(rng, crowd, scored=True))


def with_gold(kind, crowd, **policy):
    """Task 0 has only gold, and task 30 has gold and votes."""
    return project(kind, crowd.votes.query("task > 0"), {task: crowd.truth[task] for task in (0, 30)}, **policy)


def orders(crowd):
    whole = project("order", crowd.votes.assign(answer=[[*map(str, each)] for each in crowd.votes["answer"]]))
    data = {task: {"list": [{"id": item} for item in order]} for task, order in crowd.shown.items()}
    return replace(whole, ballots=replace(whole.ballots, data=data))


def buckets():
    crowd = sets.ordering(0, tasks=80)
    votes = crowd.votes.assign(answer=[{"good": each[:2], "poor": each[2:]} for each in crowd.votes["answer"]])
    return project("order", votes)


def model_weights(fit):
    return [*fit.parameters.model_weights.values()]


def workers_differ(column):
    return lambda fit: np.ptp(fit.workers[column]) > 0.1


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
    "labels with models": (with_models, lambda fit: np.count_nonzero(model_weights(fit)) == 2),
    "many classes": (many_classes, lambda fit: len(fit.parameters.shared.engine.crowd.many_classes.guesses.mix_ups[0])),
    "a ranking": (ranking, lambda fit: (fit.parameters.by_task["hold"].abs() > 1).any()),
    "a ranking with ties": (lambda: ranking(ties=0.2), lambda fit: (fit.verdicts.tasks["verdict"] == "tie").any()),
    "a ranking with a model": (lambda: advised("recurring"), lambda fit: all(model_weights(fit))),
    "a leaderboard with a model": (lambda: advised("leaderboard"), lambda fit: all(model_weights(fit))),
    "a ranking with copiers": (
        lambda: comparisons(pairs_voices.project_of("copier", "recurring", 0)),
        lambda fit: len(fit.copiers),
    ),
    "pairs with a change": (
        lambda: comparisons(pairs_voices.project_of("tires", "one-off", 0)),
        lambda fit: len(fit.changes),
    ),
    "ratings": (
        lambda: with_gold("rating", ratings.simulate(0, 200, offsets=0.7, noises=0.5, levels=0.5)),
        workers_differ("offset"),
    ),
    "several choices": (
        lambda: with_gold("multilabel", sets.ticking(0, tasks=100, spammers=1), tolerance=1),
        workers_differ("misses"),
    ),
    "one path": (
        lambda: with_gold("taxonomy", sets.one_path(0, tasks=100)),
        lambda fit: fit.parameters.shared.tree.single,
    ),
    "orders": (lambda: orders(sets.ordering(0, tasks=80, idle=2)), workers_differ("untouched")),
    "buckets": (buckets, lambda fit: fit.parameters.shared.engine.bucket_votes),
    "spans": (
        lambda: with_gold("spans", regions.simulate(SPAN, regions.Habits(tasks=60, votes=3, objects=2))),
        workers_differ("misses"),
    ),
    "boxes": (
        lambda: with_gold("boxes", regions.simulate(BOX, regions.Habits(tasks=60, votes=3, objects=2))),
        workers_differ("misses"),
    ),
}


@pytest.mark.parametrize("name", PROJECTS)
def test_unchanged_tasks_are_judged_as_the_full_fit_judged_them(name):
    build, is_exercised = PROJECTS[name]
    whole = build()
    full, tasks = whole.fit(), sorted(whole.ballots.data)
    assert is_exercised(replace(full.fit, verdicts=full))
    for some in (tasks[:1], tasks[1:2], tasks[7:8], tasks[-1:], tasks[::5]):
        fit = whole.judge(some, full)
        assert set(some) <= set(fit.tasks.index)
        # An order's confidence is a share of 200 draws, so it moves in steps of 0.005.
        assert_alike(fit, full, within=0.011 if full.question.kind == "order" else 1e-3)


def test_a_pair_s_first_vote_is_judged_by_its_items_scores_much_as_a_refit_judges_it():
    whole = ranking()
    answers, unit = whole.ballots.answers, whole.fit().tasks["unit"]
    fresh = unit.index[~unit.duplicated(keep=False)][10:20]
    whole = whole.without(answers.index[answers["task"].isin(fresh) & answers["task"].duplicated()])
    before = whole.without(whole.ballots.answers.query("task in @fresh").index).fit()
    some, refit = (fit.tasks.loc[fresh] for fit in (whole.judge(fresh, before), whole.fit()))
    left, refit_left = (
        each["confidence"].where(each["side"] == "left", 1 - each["confidence"]) for each in (some, refit)
    )
    assert left.tolist() == pytest.approx(refit_left.tolist(), abs=0.1)
    assert left.max() > 0.95 or left.min() < 0.05  # surer than one vote alone could make it


def test_the_first_order_that_is_left_as_shown_needs_a_full_fit():
    whole = orders(sets.ordering(0, tasks=40))
    answers = whole.ballots.answers
    shown = answers["task"].map(lambda task: as_answer([str(it["id"]) for it in whole.ballots.data[task]["list"]]))
    before = whole.without(answers.index[answers["answer"] == shown])
    answers = before.ballots.answers.copy()
    first, task = answers.index[0], answers["task"].iloc[0]
    answers.loc[first, "answer"] = shown[first]
    after = replace(before, ballots=replace(before.ballots, answers=answers))
    with pytest.raises(NeedsFullFit, match="left as it was shown"):
        after.judge([task], before.fit())
    assert after.judge([task], after.fit()).weights["untouched"].max() > 0.5


def test_a_first_tie_or_a_new_task_in_a_ranking_needs_a_full_fit():
    whole = ranking()
    full, ballots = whole.fit(), whole.ballots
    with pytest.raises(NeedsFullFit, match="first tie"):
        replace(whole, ballots=replace(ballots, answers=ballots.answers.assign(answer="tie"))).judge([9], full)
    with pytest.raises(NeedsFullFit, match="a task is new"):
        replace(whole, ballots=replace(ballots, data=ballots.data | {999: ballots.data[9]})).judge([999], full)


@pytest.mark.parametrize(
    ("kind", "usual", "new", "message"),
    [
        ("multilabel", ["a"], ["a", "c"], "one of the options is new"),
        ("taxonomy", [["a", "x"]], [["a", "x"], ["b"]], "first answer with several paths"),
        ("order", {"good": ["a"], "poor": ["b"]}, {"fair": ["a", "b"]}, "one of the buckets is new"),
        ("spans", [{"start": 0, "end": 4, "label": "a"}], [{"start": 0, "end": 4, "label": "b"}], "labels is new"),
    ],
)
def test_an_answer_unlike_any_before_needs_a_full_fit(kind, usual, new, message):
    rows = [(task, worker, [["b"]] if kind == "taxonomy" and task else usual) for task in range(3) for worker in "xy"]
    before, after = (
        project(kind, pd.DataFrame(each, None, ["task", "worker", "answer"])) for each in (rows, [*rows, (1, "z", new)])
    )
    with pytest.raises(NeedsFullFit, match=message):
        after.judge([1], before.fit())


def test_a_class_that_the_full_fit_never_saw_needs_another():
    votes = labels.simulate(0, labels.skills(0, 6), 30).votes
    full = project("label", votes).fit()
    with pytest.raises(NeedsFullFit, match="one of the classes is new"):
        project("label", votes.assign(label=votes["label"].mask(votes["task"] == 3, 7))).judge([3], full)


@pytest.mark.parametrize("engine", ["majority", "dawid-skene"])
def test_a_baseline_has_no_parameters_and_takes_none(engine):
    votes = labels.simulate(0, labels.skills(0, 6), 30).votes
    baseline = project("label", votes, engine=engine)
    assert baseline.fit().parameters.whole_only
    with pytest.raises(NeedsFullFit):
        baseline.judge([3], project("label", votes).fit())


def test_a_model_that_the_full_fit_never_saw_has_no_weight():
    whole = with_models()
    full, said = whole.fit(), whole.ballots.models
    models = pd.concat([said, said.drop_duplicates("task").assign(model="a new one", answer="0")])
    assert_alike(replace(whole, ballots=replace(whole.ballots, models=models)).judge(range(40), full), full)
