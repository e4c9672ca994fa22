"""Models' answers to comparisons: read them, and learn from people what they are worth.

The weights are those of every kind (`engines/models.py`), with a contest as the task and its sides as the classes.
So a model that answers one pair many times has one answer there, and a lean to one side is allowed for.
"""

import numpy as np
import pandas as pd

from crowdjury.engines.ids import as_index, encode_ids, look_up, refuse_text_matches
from crowdjury.engines.labels.votes import LabelVotes
from crowdjury.engines.leaks import PASSED, are_fair, are_trusted, check_by_verdicts
from crowdjury.engines.models import (
    ModelAnswers,
    ModelWeights,
    check_models,
    encode_models,
    fit_weights,
    tabulate_models,
    weigh_answers,
    with_known_ranks,
    with_origins,
)
from crowdjury.engines.pairs.comparisons import TIE, Comparisons, by_answer, by_class, classes_of, label_of, task_votes
from crowdjury.engines.pairs.reading import check_columns, read_sides
from crowdjury.engines.tables import check_table


def check_answers(models: pd.DataFrame, votes: pd.DataFrame) -> pd.DataFrame:
    models = check_columns(models, "models", ["task", "model"])
    if len(votes) and "task" not in votes:
        raise ValueError("models need a 'task' column in votes, to match their answers to: add one")
    if "left" in models or "right" in models:
        check_table(models, "models", ["left", "right"])
    return check_models(models.assign(label=TIE))


def unvoted_tasks(models: pd.DataFrame, votes: pd.DataFrame, data: Comparisons) -> pd.DataFrame:
    """The tasks that only models answered, if they say what was compared there."""
    if "left" not in models:
        return pd.DataFrame()
    refuse_text_matches("task", data.tasks.ids, encode_ids(models["task"])[1], source="the models'")
    refuse_text_matches("item", data.item_ids, encode_ids(models["left"], models["right"])[1], source="the models'")
    new, columns = models[look_up(models["task"], data.tasks.ids) < 0], ["task", "left", "right"]
    if len(new) and "group" in votes:
        if "group" not in new:
            raise ValueError("models answer tasks that have no votes, and votes have groups: add a 'group' column")
        columns.append("group")
    return new[columns].assign(side=None)


def place_answers(models: pd.DataFrame, data: Comparisons) -> pd.DataFrame:
    """The same rows, with their task's `position` (negative if unknown) and a `label` by its sides."""
    position = look_up(models["task"], data.tasks.ids)
    is_known = position >= 0
    known, task, tasks = models[is_known], position[is_known], data.tasks
    (name,), ids = encode_ids(pd.Series(data.item_ids, dtype=object))
    names = np.fromiter(ids, dtype=object, count=len(ids))
    first, second, shown = name[tasks.first[task]], name[tasks.second[task]], tasks.shown[task]
    left, right = np.where(shown > 0, first, second), np.where(shown > 0, second, first)
    same_way = np.ones(len(task), dtype=bool)
    if "left" in known:
        own_left, own_right = look_up(known["left"], names), look_up(known["right"], names)
        same_way = (own_left == left) & (own_right == right)
        if (clash := ~same_way & ((own_left != right) | (own_right != left))).any():
            raise ValueError(
                f"task {tasks.ids[task[clash][0]]!r} compares other items in models than in votes: correct its rows"
            )
        left, right = own_left, own_right
    label = np.full(len(models), TIE)
    label[is_known] = label_of(read_sides(known, left, right, names), np.where(same_way, 1, -1))
    return models.assign(position=position, label=label)


def read_answers(models: pd.DataFrame, data: Comparisons) -> pd.DataFrame:
    """`place_answers`, with whether each can have come from the votes: see `with_origins`."""
    answers = with_origins(place_answers(models, data), task_votes(data)[0])
    if not data.per_task:  # a verdict rests on the votes of every task that shows its pair
        is_known, votes = answers["position"] >= 0, pd.DataFrame({"task": data.votes.contest, "time": data.time})
        known = answers[is_known]
        came_before = are_fair(known.assign(task=data.tasks.contest[known["position"]]), votes)
        answers.loc[is_known, "fair"] &= came_before | known.get("earlier", False)  # its own project has checked that
    return answers


def checked_by_ranking(answers: pd.DataFrame, data: Comparisons, probability: np.ndarray) -> pd.DataFrame:
    """The answers, with a stricter `check` for a model that repeats the ranking, as one trained on the votes does.

    `probability` has each contest's verdict by people and gold alone. Lone votes are left out, as in `leaks`.
    """
    tasks, check = data.tasks, answers["check"].to_numpy(object, copy=True)
    votes = np.bincount(data.votes.contest, minlength=len(data.gold))
    rows = np.flatnonzero((answers["position"] >= 0) & ~answers["fair"] & (check == PASSED))
    task, (model,) = answers["position"].to_numpy()[rows], encode_ids(answers["model"])[0]
    contest, verdict = tasks.contest[task], 1 - probability.argmax(axis=1)
    agrees = answers["label"].to_numpy()[rows] == label_of(verdict[contest], tasks.shown[task])
    for each in np.unique(model[rows]):
        own = np.flatnonzero((model[rows] == each) & (votes[contest] > 1))
        own = own[np.lexsort((agrees[own], contest[own]))]
        own = own[np.unique(contest[own], return_index=True)[1]]
        check[model == each] = check_by_verdicts(agrees[own], probability[contest[own]].max(axis=1))
    return answers.assign(check=check)


def came_first(answers: pd.DataFrame, data: Comparisons, weights: pd.Series) -> bool:
    """Whether the models that have weight gave every answer before the first vote on any task."""
    used = answers[answers["model"].isin(weights.index[weights > 0])]
    votes = pd.DataFrame({"task": np.zeros(len(data.votes.contest), int), "time": data.time})
    if "earlier" in used:  # an earlier project's answers and votes have no times
        used, votes = used[~used["earlier"]], votes.dropna()
    return bool((used["fair"] & are_fair(used.assign(task=0), votes)).all())


def fit_model_weights(
    answers: pd.DataFrame, data: Comparisons, probability: np.ndarray
) -> tuple[ModelWeights, np.ndarray, pd.Series]:
    """The weights, the `Comparisons.model_evidence` that they give, and each model's mean weight.

    `probability` has each contest's verdict by people and gold alone.
    """
    people, given, shown = _by_contest(answers, data)
    before = by_class(probability, shown)[:, : people.n_classes] + 1e-9
    weights = fit_weights(before, people, given, are_trusted(given.origins).to_numpy(bool))
    return weights, *_evidence(weights, given, before, shown)


def predict_model_evidence(weights: ModelWeights, answers: pd.DataFrame, data: Comparisons) -> np.ndarray:
    """Once the weights are known, the evidence does not depend on what people said."""
    people, given, shown = _by_contest(answers, data)
    before = np.full((len(shown), people.n_classes), 1 / 3)
    return _evidence(weights, with_known_ranks(given, weights), before, shown)[0]


def _by_contest(answers: pd.DataFrame, data: Comparisons) -> tuple[LabelVotes, ModelAnswers, np.ndarray]:
    """People's and models' answers as labels of contests, and which way round each contest is taken."""
    votes, tasks, size = data.votes, data.tasks, len(data.gold)
    shown = np.where(np.bincount(tasks.contest, tasks.shown, size) >= 0, 1, -1)
    labels = label_of(votes.answer, shown[votes.contest]), label_of(data.gold, shown)
    ids = pd.RangeIndex(size), as_index(data.worker_ids), classes_of(data)
    people = LabelVotes(votes.contest, votes.worker, *labels, *ids)

    answers = answers[answers["position"] >= 0]
    task, side = answers["position"].to_numpy(), np.array([1, -1, 0])[answers["label"]]
    contest = tasks.contest[task]
    answers = answers.assign(task=contest, label=label_of(side * tasks.shown[task], shown[contest]))
    return people, encode_models(answers, people), shown


def _evidence(
    weights: ModelWeights, given: ModelAnswers, before: np.ndarray, shown: np.ndarray
) -> tuple[np.ndarray, pd.Series]:
    trusted = are_trusted(given.origins).to_numpy(bool)
    after, mean_weights = weigh_answers(weights, before, given, trusted, np.ones(len(shown)))
    evidence = np.zeros((len(shown), 3))
    evidence[:, : before.shape[1]] = np.log(np.maximum(after / before, 1e-300))
    return by_answer(evidence, shown), pd.Series(mean_weights, given.models)


def score_models(answers: pd.DataFrame, data: Comparisons, weights: pd.Series | None) -> pd.DataFrame:
    people, _ = task_votes(data)
    if "earlier" in answers:  # a model is scored on this project, and has no weight unless it is trusted here
        answers = answers[~answers["earlier"]]
        weights = None if weights is None else weights[weights.index.isin(answers.loc[are_trusted(answers), "model"])]
    given = encode_models(answers, people)
    known = None if weights is None else weights.reindex(given.models, fill_value=0).to_numpy()
    return tabulate_models(people, given, known)
