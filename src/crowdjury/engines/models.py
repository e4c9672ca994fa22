"""Models' answers as evidence: together they give each task a prior over its classes.

This is the maths for every kind. `judge/models/weighing.py` and `pairs/models.py` say what the classes are.

    log prior(class) = offset(class) + the weights of the models that chose the class

This is a logistic regression that foretells people's answers, and gold. So a model is never judged by other models, and
earns weight only for what the others do not already say. Weights cannot be negative, and the penalty is on their sum,
so copies of a model share what it would get alone.

A model that gives probabilities adds weight to each class that it finds likely, by a rising curve that is learnt too.

People's slips make the weights smaller than they would be against the truth. We leave them so, because real models
share many of people's errors.

Only answers that cannot have come from the votes are weighed so (`engines/leaks.py`). Where that is unclear, they may
cast doubt or change a verdict, but make none surer.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.special import expit, logit

from crowdjury.engines.alt_test import compare_with_people
from crowdjury.engines.chances import as_table, one_row_an_answer
from crowdjury.engines.ids import encode_ids, refuse_text_matches
from crowdjury.engines.labels.hard_easy import ALL_WRONG
from crowdjury.engines.labels.votes import NO_GOLD, LabelVotes
from crowdjury.engines.leaks import UNCLEAR, are_fair, are_trusted, check_for_leaks
from crowdjury.engines.lookup import Lookup
from crowdjury.engines.tables import check_table, most_frequent, or_nan

CLEARLY_USEFUL = 2.5
"""A model has no weight until it agrees with people more than chance does, by this many standard errors."""
PENALTY = 1.0
"""In log-likelihood, for each unit of weight."""
SCORE_KNOTS = np.array([0, 1 / 3, 2 / 3, 1])
"""An answer's weight rises with its score's rank among the model's, in straight lines between these ranks."""
CHANCE_KNOTS = np.array([-7.0, -3, 0, 7])
"""The same for any class that a model gives a probability, by its log-odds."""
LIKELY_CLASSES = 10
"""Only so many of an answer's classes get weight."""
RANK_STEPS = 500
"""A model's scores are remembered to within one of this many steps of rank."""
SHARED_WITH_VOTES = 0.25
"""Agreement is weighed on lone votes. Each further vote adds this to its temperature: what misleads several people is
likely to mislead a model too."""
MAX_ITERATIONS = 300
TIE_BREAK = 1e-3
"""The share of their say that unclear answers keep where they back a verdict."""


@dataclass(frozen=True)
class ModelAnswers:
    """One answer per task and model, as positions, sorted by task and model."""

    task: np.ndarray
    model: np.ndarray
    label: np.ndarray
    """-1 for an answer that is none of the classes."""
    score: np.ndarray
    rank: np.ndarray
    """Of its score among the model's, from 0 to 1. A missing score is in the middle."""
    has_scores: np.ndarray
    """By model: whether its scores differ."""
    models: pd.Index
    counts: np.ndarray
    """By model: the tasks that it answered, whether the result has them or not."""
    origins: pd.DataFrame
    """By answer: `fair`, and its model's `check`."""
    chances: np.ndarray | None = None
    """By answer and class, if any answer has probabilities. The others' rows are 0."""


@dataclass(frozen=True)
class ModelWeights:
    """The regression's. A model that it has not met has no weight."""

    useful: Lookup
    """By model: whether it has earned any weight."""
    offsets: np.ndarray
    """By class."""
    weights: Lookup
    """By term and model. The terms are an answer's own, and one for each ramp between `SCORE_KNOTS`."""
    rank_curves: dict[Any, np.ndarray]
    """By model whose scores differ: some of its scores, over their ranks."""
    converged: bool


@dataclass(frozen=True)
class ModelParameters:
    trusted: ModelWeights
    unclear: ModelWeights | None = None
    """Of the answers that may have come from the votes, if there were any."""


def check_models(models: pd.DataFrame) -> pd.DataFrame:
    check_table(models, "models", ("task", "model", "label"))
    if "probability" in models:
        models = one_row_an_answer(models)
    given = models["score"] if "score" in models else pd.Series(np.nan, models.index)
    score = pd.to_numeric(given, errors="coerce").astype(float)
    if (is_text := score.isna() & given.notna()).any():
        raise ValueError(f"score {given[is_text].iloc[0]!r} in models is not a number: correct it or leave it empty")
    return models.assign(score=score)


def with_origins(table: pd.DataFrame, votes: LabelVotes) -> pd.DataFrame:
    """The table with `fair` and `check`, unless a caller who knows more of the votes has given them."""
    if "fair" in table and "check" in table:
        return table
    people = pd.DataFrame({"task": votes.task, "worker": votes.worker, "answer": votes.label, "time": votes.time})
    people = people.sort_values("time", kind="stable")
    earlier = people[["task", "time"]].merge(pd.DataFrame({"task": votes.known}), "outer")
    table = table.assign(fair=are_fair(table.assign(task=positions(table["task"], votes.tasks)), earlier))
    answers = encode_models(table.assign(check=UNCLEAR, chances=None), votes)
    checks = check_for_leaks(people, _as_table(answers))
    (model,), _ = encode_ids(table["model"])
    return table.assign(check=[checks.get(each, UNCLEAR) for each in model.tolist()])


def _as_table(answers: ModelAnswers) -> pd.DataFrame:
    return answers.origins.assign(task=answers.task, model=answers.model, answer=answers.label)


def encode_models(table: pd.DataFrame, votes: LabelVotes, rename: Callable[[Any], Any] | None = None) -> ModelAnswers:
    """A model's most frequent answer to a task counts, with its mean score. The table is `with_origins`.

    Its `chances` are read only with a `rename`, which gives the votes' name for each of their classes.
    """
    (model,), models = encode_ids(table["model"])
    counts = table.groupby(model)["task"].nunique().to_numpy()
    task, label = positions(table["task"], votes.tasks), positions(table["label"], votes.classes)
    pair, known = task * len(models) + model, task >= 0
    kept, answer = most_frequent(pair[known], label[known] + 1, votes.n_classes + 1)
    scores = pd.Series(table["score"].to_numpy(dtype=float)).groupby(pair * (votes.n_classes + 1) + label + 1).mean()
    task, model = np.divmod(kept, len(models))
    score = scores.loc[kept * (votes.n_classes + 1) + answer]
    by_model = score.groupby(model)
    rank = ((by_model.rank() - 0.5) / by_model.transform("count")).fillna(0.5).to_numpy()
    has_scores = np.bincount(model, rank != 0.5, len(models)) > 0
    origins = table.loc[known].filter(["fair", "check", "chances"]).set_axis(pair[known]).sort_values("fair")
    origins = origins[~origins.index.duplicated()].loc[kept].reset_index(drop=True)
    names, chances = models.rename("model"), None
    if "chances" in origins and (cells := origins.pop("chances")).notna().any() and rename:
        chances = as_table(cells.to_numpy(), votes.classes.tolist(), rename)
    return ModelAnswers(task, model, answer - 1, score.to_numpy(), rank, has_scores, names, counts, origins, chances)


def positions(column: pd.Series, known: pd.Index) -> np.ndarray:
    """Of a column of the models' table, among the votes' ids. It is -1 for any other."""
    (codes,), ids = encode_ids(column)
    position = {id_: code for code, id_ in enumerate(known)}
    refuse_text_matches(str(column.name), position, ids, source="the models'")
    return np.array([position.get(id_, -1) for id_ in ids], dtype=int)[codes]


def fit_models(
    probabilities: np.ndarray, votes: LabelVotes, answers: ModelAnswers, temperature: np.ndarray, doubt: bool = True
) -> ModelParameters:
    """`probabilities` are by people and gold alone. Without `doubt`, the unclear answers are left out."""
    (trusted, unclear), probabilities = trusted_and_unclear(answers), _movable(probabilities)[0]
    weights = fit_weights(probabilities, votes, answers, trusted)
    if not (doubt and unclear.any()):
        return ModelParameters(weights)
    weighed, _ = weigh_answers(weights, probabilities, answers, trusted, temperature)
    return ModelParameters(weights, fit_weights(weighed, votes, answers, unclear))


def weigh_models(
    parameters: ModelParameters,
    by_people: np.ndarray,
    votes: LabelVotes,
    answers: ModelAnswers,
    temperature: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """The probabilities with the trusted answers' evidence and the unclear ones' doubt; each model's mean weight."""
    (trusted, unclear), (weighed, floor) = trusted_and_unclear(answers), _movable(by_people)
    weighed, means = weigh_answers(parameters.trusted, weighed, answers, trusted, temperature)
    if parameters.unclear and unclear.any():
        after, _ = weigh_answers(parameters.unclear, weighed, answers, unclear, temperature)
        _add_doubt(weighed, after, votes, answers, unclear, answers.task[trusted & (means[answers.model] > 0)])
    weighed *= 1 - floor * weighed.shape[1]  # in place, because with many classes this table is most of the memory
    weighed += floor
    return weighed, means


def weigh_agreement(
    learnt: ModelWeights, confidence: np.ndarray, answers: ModelAnswers, votes: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Confidences, moved by answers of class 1 for agreement and 0 for dissent; and each model's mean weight."""
    before, every = np.column_stack([1 - confidence, confidence]), np.ones(len(answers.task), bool)
    after, means = weigh_answers(learnt, before, answers, every, 1 + SHARED_WITH_VOTES * (votes - 1))
    # The offsets suit a task that all the models answered. Without some, they could turn agreement into doubt.
    agree, dissent = (np.bincount(answers.task, answers.label == each, len(votes)) > 0 for each in (1, 0))
    most = np.where(agree, np.maximum(confidence, 1 - ALL_WRONG), confidence)
    return np.clip(after[:, 1], np.where(dissent, 0, confidence), most), means


def _movable(probabilities: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Models can be all wrong together with the votes. So that chance is set aside, and they move only the rest."""
    floor = np.minimum(probabilities.min(axis=1, keepdims=True), ALL_WRONG / probabilities.shape[1])
    rest = probabilities - floor
    rest /= 1 - floor * probabilities.shape[1]
    return rest, floor


def _add_doubt(
    before: np.ndarray,
    after: np.ndarray,
    votes: LabelVotes,
    answers: ModelAnswers,
    unclear: np.ndarray,
    backed: np.ndarray,
) -> None:
    """Move `before` toward `after` as far as the `unclear` answers may. Trusted ones have `backed` some tasks."""
    has_vote, models = (
        sparse.csr_array((np.ones(len(task)), (task, label)), after.shape)
        for task, label in ((votes.task, votes.label), (answers.task[unclear], answers.label[unclear]))
    )
    # A model that repeats a vote must not undo what a trusted model has said.
    tasks = np.unique(answers.task[unclear])
    tasks = tasks[~np.isin(tasks, backed) | (has_vote[tasks, after.argmax(axis=1)[tasks]] == 0)]
    # Nor may one model's noise outvote a person: it takes two to back a class that nobody chose.
    may_lead = (2 * has_vote + models)[tasks].toarray() >= 2
    before[tasks] = _no_surer(before[tasks], after[tasks], may_lead)


def trusted_and_unclear(answers: ModelAnswers) -> tuple[np.ndarray, np.ndarray]:
    trusted = are_trusted(answers.origins).to_numpy(bool)
    return trusted, ~trusted & (answers.origins["check"] == UNCLEAR).to_numpy(bool) & (answers.label >= 0)


def _no_surer(before: np.ndarray, after: np.ndarray, may_lead: np.ndarray) -> np.ndarray:
    """Move rows toward `after`, until a class is as likely as the best was, or nearly leads when it may not."""
    change, rows, best = after - before, np.arange(len(before))[:, None], before.argmax(axis=1)[:, None]
    room = before[rows, best] - before
    speed = np.maximum(change, ~may_lead * (change - change[rows, best]) / 0.99)
    step = np.divide(room, speed, out=np.ones_like(room), where=speed > room).min(axis=1, keepdims=True)
    return before + np.maximum(step, TIE_BREAK) * change


def fit_weights(
    probabilities: np.ndarray, votes: LabelVotes, answers: ModelAnswers, chosen: np.ndarray
) -> ModelWeights:
    """What the `chosen` answers are worth, by how well they foretell people's."""
    said, models = _said_by_people(probabilities, votes), answers.models
    useful = are_useful(probabilities, votes, answers, chosen)
    used = useful[answers.model] & chosen & (answers.label >= 0)
    offsets, weights, converged = np.zeros(votes.n_classes), np.zeros(len(models) * len(SCORE_KNOTS)), True
    if used.any():
        offsets, weights, converged = Regression(answers, used, said).fit()
    scored = {name: _scored(answers, at) for at, name in enumerate(models.tolist()) if answers.has_scores[at]}
    return ModelWeights(
        Lookup.of(models, useful, default=False),
        offsets,
        Lookup.of(models, weights.reshape(-1, len(SCORE_KNOTS)).T),
        {name: _rank_curve(answers.score[rows], answers.rank[rows]) for name, rows in scored.items()},
        bool(converged),
    )


def weigh_answers(
    learnt: ModelWeights, before: np.ndarray, answers: ModelAnswers, chosen: np.ndarray, temperature: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The probabilities times what the `chosen` answers' prior adds to the common one; and each model's mean weight."""
    n_models = len(answers.models)
    used = learnt.useful[answers.models][answers.model] & chosen & (answers.label >= 0)
    if not used.any():
        return before, np.zeros(n_models)
    temperature = np.maximum(temperature, 1)  # people may be independent, but models share their errors
    terms, weights = _terms(answers, used, before.shape[1]), learnt.weights[answers.models].T.ravel()
    after = np.outer((np.bincount(terms.task, minlength=len(before)) > 0) / temperature, learnt.offsets)
    after[terms.task, terms.label] += terms.by_cell @ weights / temperature[terms.task]
    after -= after.max(axis=1, keepdims=True)
    np.exp(after, out=after)
    after *= before
    after /= after.sum(axis=1, keepdims=True)
    added = np.bincount(answers.model[used], terms.by_answer @ weights / temperature[answers.task[used]], n_models)
    return after, added / np.maximum(np.bincount(answers.model[chosen], minlength=n_models), 1)


def with_known_ranks(answers: ModelAnswers, learnt: ModelWeights) -> ModelAnswers:
    """For the answers to a few tasks: each score's rank among those that its model gave in the whole project."""
    models, rank = answers.models.tolist(), np.full(len(answers.task), 0.5)
    has_scores = np.array([name in learnt.rank_curves for name in models], bool)
    for at in np.flatnonzero(has_scores).tolist():
        rows = _scored(answers, at)
        rank[rows] = np.interp(answers.score[rows], *learnt.rank_curves[models[at]])
    return replace(answers, rank=rank, has_scores=has_scores)


def _scored(answers: ModelAnswers, model: int) -> np.ndarray:
    return (answers.model == model) & ~np.isnan(answers.score)


def _rank_curve(score: np.ndarray, rank: np.ndarray) -> np.ndarray:
    """The lowest and the highest score in each step of rank, over their ranks."""
    score, first = np.unique(score, return_index=True)
    steps_up = np.diff(np.floor(rank[first] * RANK_STEPS), prepend=-1, append=RANK_STEPS + 1) > 0
    return np.array([score, rank[first]])[:, steps_up[:-1] | steps_up[1:]]


def _said_by_people(probabilities: np.ndarray, votes: LabelVotes) -> sparse.csr_array:
    """By task and class: 1 for gold, or else 1 shared among the classes that got a vote, by their probability."""
    task, label = np.divmod(np.unique(votes.task * votes.n_classes + votes.label), votes.n_classes)
    share = probabilities[task, label] + 1e-12
    share *= (votes.gold[task] == NO_GOLD) / np.bincount(task, share)[task]
    known = np.flatnonzero(votes.gold != NO_GOLD)
    cells = np.r_[task, known], np.r_[label, votes.gold[known]]
    return sparse.csr_array((np.r_[share, np.ones(len(known))], cells), (votes.n_tasks, votes.n_classes))


def are_useful(probabilities: np.ndarray, votes: LabelVotes, answers: ModelAnswers, chosen: np.ndarray) -> np.ndarray:
    """By model: whether its `chosen` answers know anything of people's."""
    said = _said_by_people(probabilities, votes)
    return np.array(
        [_is_useful(answers, chosen & (answers.model == at), said) for at in range(len(answers.models))], bool
    )


def _is_useful(answers: ModelAnswers, own: np.ndarray, said: sparse.csr_array) -> bool:
    """Whether these answers agree with people clearly more than they would if shuffled among their tasks."""
    own = own & (said.sum(axis=1) > 0)[answers.task] & (answers.label >= 0)
    if not own.any():
        return False
    label, said = answers.label[own], said[answers.task[own]]
    habit, usual = np.bincount(label, minlength=said.shape[1]) / len(label), said.mean(axis=0)
    excess = said[np.arange(len(label)), label] - said @ habit - usual[label] + usual @ habit
    return bool(excess.sum() > CLEARLY_USEFUL * np.sqrt(excess @ excess) + 1e-9)


@dataclass(frozen=True)
class _Terms:
    """A cell is a task and a class that some model finds likely. Only cells have terms, so many classes cost little."""

    task: np.ndarray
    label: np.ndarray
    by_cell: sparse.csr_array
    """What each weight is multiplied by."""
    by_answer: sparse.csr_array


def _terms(answers: ModelAnswers, used: np.ndarray, n_classes: int) -> _Terms:
    rows = np.flatnonzero(used)
    ramps = _ramps(answers.rank[rows], SCORE_KNOTS) * answers.has_scores[answers.model[rows], None]
    answer, label = np.arange(len(rows)), answers.label[rows]  # each answer's own class comes first
    if answers.chances is not None:
        chances = answers.chances[rows]
        least = np.sort(chances, axis=1)[:, -LIKELY_CLASSES - 1, None] if n_classes > LIKELY_CLASSES else 0
        is_likely = chances > np.maximum(least, expit(CHANCE_KNOTS[0]))
        is_likely[answer, label] = False
        answer, label = (np.r_[own, more] for own, more in zip((answer, label), np.nonzero(is_likely), strict=True))
        by_chance = _ramps(logit(chances[answer, label].clip(max=1)), CHANCE_KNOTS)
        by_chance[: len(rows)] += ramps * ~chances.any(axis=1, keepdims=True)
        ramps = by_chance
    keys, cell = np.unique(answers.task[rows][answer] * n_classes + label, return_inverse=True)
    values = np.column_stack([np.arange(len(cell)) < len(rows), ramps])
    row, part = np.nonzero(values)
    column = answers.model[rows][answer[row]] * len(SCORE_KNOTS) + part
    n_weights = len(answers.models) * len(SCORE_KNOTS)
    by_cell = sparse.csr_array((values[row, part], (cell[row], column)), (len(keys), n_weights))
    by_answer = sparse.csr_array((values[row, part], (row, column)), (len(cell), n_weights))[: len(rows)]
    return _Terms(keys // n_classes, keys % n_classes, by_cell, by_answer)


def _ramps(values: np.ndarray, knots: np.ndarray) -> np.ndarray:
    return np.clip((values[:, None] - knots[:-1]) / np.diff(knots), 0, 1)


class Regression:
    def __init__(self, answers: ModelAnswers, used: np.ndarray, said: sparse.csr_array) -> None:
        n_classes = said.shape[1]
        terms = _terms(answers, used, n_classes)
        self.task, self.label, self.by_cell = terms.task, terms.label, terms.by_cell
        self._counted = said.sum(axis=1) * (np.bincount(self.task, minlength=said.shape[0]) > 0)
        self._said_of_cell, self._said_of_class = said[self.task, self.label], self._counted @ said
        self._shares = (self._said_of_class + 1) / (self._counted.sum() + n_classes)

    def fit(self) -> tuple[np.ndarray, np.ndarray, bool]:
        """Each class's offset from its log share, each weight, and whether the optimum was reached."""
        from scipy.optimize import minimize

        n_classes, n_weights = len(self._shares), self.by_cell.shape[1]
        bounds = [(-10, 10)] * n_classes + [(0, 10)] * n_weights
        options = {"maxiter": MAX_ITERATIONS, "gtol": 1e-3}
        best = minimize(
            self.objective, np.zeros(len(bounds)), jac=True, method="L-BFGS-B", bounds=bounds, options=options
        )
        return best.x[:n_classes], best.x[n_classes:], best.success

    def objective(self, point: np.ndarray) -> tuple[float, np.ndarray]:
        """The negative log-posterior, and its gradient. Offsets have a standard normal prior."""
        offset, weights = np.split(point, [len(self._shares)])
        common, terms = self._shares * np.exp(offset), np.minimum(self.by_cell @ weights, 100)
        extra = common[self.label] * np.expm1(terms)
        total = common.sum() + np.bincount(self.task, extra, len(self._counted))
        value = self._said_of_class @ offset + self._said_of_cell @ terms - self._counted @ np.log(total)
        scale = self._counted / total
        of_class = common * scale.sum() + np.bincount(self.label, scale[self.task] * extra, len(common))
        of_cell = scale[self.task] * (common[self.label] + extra)
        slopes = self._said_of_class - of_class - offset, self.by_cell.T @ (self._said_of_cell - of_cell) - PENALTY
        return offset @ offset / 2 + PENALTY * weights.sum() - value, -np.concatenate(slopes)


def tabulate_models(votes: LabelVotes, answers: ModelAnswers, weights: np.ndarray | None) -> pd.DataFrame:
    people = pd.DataFrame({"task": votes.task, "worker": votes.worker, "answer": votes.label})
    models = _as_table(answers)
    table = compare_with_people(people[people["task"].isin(answers.task)], models).reindex(range(len(answers.models)))
    table = table.assign(answers=answers.counts).set_axis(answers.models)
    table.insert(3, "weight", or_nan(weights, np.arange(len(table))))
    return table.sort_values("agreement", ascending=False, kind="stable")
