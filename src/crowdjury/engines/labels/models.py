"""Models' answers as evidence: together they give each task a prior over its classes.

    log prior(class) = offset(class) + the weights of the models that chose the class

This is a logistic regression that foretells people's answers, and gold. So a model is never judged by other models, and
earns weight only for what the others do not already say. Weights cannot be negative, and the penalty is on their sum,
so copies of a model share what it would get alone.

People's slips make the weights smaller than they would be against the truth. We leave them so, because real models
share many of people's errors.

Only answers that cannot have come from the votes are weighed so (`engines/leaks.py`). Where that is unclear, they may
cast doubt or change a verdict, but make none surer.
"""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy import sparse

from crowdjury.engines.alt_test import compare_with_people
from crowdjury.engines.ids import encode_ids, refuse_text_matches
from crowdjury.engines.labels.result import LabelFit
from crowdjury.engines.labels.votes import NO_GOLD, LabelVotes
from crowdjury.engines.leaks import UNCLEAR, are_fair, are_trusted, check_for_leaks
from crowdjury.engines.memory import Memory
from crowdjury.engines.tables import check_table, most_frequent, or_nan

CLEARLY_USEFUL = 2.5
"""A model has no weight until it agrees with people more than chance does, by this many standard errors."""
PENALTY = 1.0
"""In log-likelihood, for each unit of weight."""
SCORE_KNOTS = np.array([0, 1 / 3, 2 / 3, 1])
"""An answer's weight rises with its score's rank among the model's, in straight lines between these ranks."""
RANK_STEPS = 500
"""A model's scores are remembered to within one of this many steps of rank."""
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


def check_models(models: pd.DataFrame) -> pd.DataFrame:
    check_table(models, "models", ("task", "model", "label"))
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
    table = table.assign(fair=are_fair(table.assign(task=_positions(table["task"], votes.tasks)), earlier))
    answers = encode_models(table.assign(check=UNCLEAR), votes)
    checks = check_for_leaks(people, _as_table(answers))
    (model,), _ = encode_ids(table["model"])
    return table.assign(check=[checks.get(each, UNCLEAR) for each in model.tolist()])


def _as_table(answers: ModelAnswers) -> pd.DataFrame:
    return answers.origins.assign(task=answers.task, model=answers.model, answer=answers.label)


def encode_models(table: pd.DataFrame, votes: LabelVotes) -> ModelAnswers:
    """A model's most frequent answer to a task counts, with its mean score. The table is `with_origins`."""
    (model,), models = encode_ids(table["model"])
    counts = table.groupby(model)["task"].nunique().to_numpy()
    task, label = _positions(table["task"], votes.tasks), _positions(table["label"], votes.classes)
    pair, known = task * len(models) + model, task >= 0
    kept, answer = most_frequent(pair[known], label[known] + 1, votes.n_classes + 1)
    scores = pd.Series(table["score"].to_numpy(dtype=float)).groupby(pair * (votes.n_classes + 1) + label + 1).mean()
    task, model = np.divmod(kept, len(models))
    score = scores.loc[kept * (votes.n_classes + 1) + answer]
    by_model = score.groupby(model)
    rank = ((by_model.rank() - 0.5) / by_model.transform("count")).fillna(0.5).to_numpy()
    has_scores = np.bincount(model, rank != 0.5, len(models)) > 0
    origins = table.loc[known, ["fair", "check"]].set_axis(pair[known]).sort_values("fair")
    origins = origins[~origins.index.duplicated()].loc[kept].reset_index(drop=True)
    names = models.rename("model")
    return ModelAnswers(task, model, answer - 1, score.to_numpy(), rank, has_scores, names, counts, origins)


def _positions(column: pd.Series, known: pd.Index) -> np.ndarray:
    (codes,), ids = encode_ids(column)
    position = {id_: code for code, id_ in enumerate(known)}
    refuse_text_matches(str(column.name), position, ids, source="the models'")
    return np.array([position.get(id_, -1) for id_ in ids], dtype=int)[codes]


def weigh_models(
    fit: LabelFit, votes: LabelVotes, answers: ModelAnswers, temperature: np.ndarray, memory: Memory
) -> LabelFit:
    """The fit with the trusted answers as evidence, and with the doubt that the unclear ones cast."""
    trusted = are_trusted(answers.origins).to_numpy(bool)
    weighed = weigh_answers(fit, votes, answers, trusted, temperature, memory)
    unclear = ~trusted & (answers.origins["check"] == UNCLEAR).to_numpy(bool) & (answers.label >= 0)
    if not unclear.any() or not (memory.learning or "unclear" in memory.values):
        return weighed
    assert weighed.model_weights is not None
    after = weigh_answers(weighed, votes, answers, unclear, temperature, memory.part("unclear")).probabilities
    has_vote, models = (
        sparse.csr_array((np.ones(len(task)), (task, label)), after.shape)
        for task, label in ((votes.task, votes.label), (answers.task[unclear], answers.label[unclear]))
    )
    # A model that repeats a vote must not undo what a trusted model has said.
    tasks, backed = np.unique(answers.task[unclear]), answers.task[trusted & (weighed.model_weights[answers.model] > 0)]
    tasks = tasks[~np.isin(tasks, backed) | (has_vote[tasks, after.argmax(axis=1)[tasks]] == 0)]
    # Nor may one model's noise outvote a person: it takes two to back a class that nobody chose.
    may_lead = (2 * has_vote + models)[tasks].toarray() >= 2
    weighed.probabilities[tasks] = _no_surer(weighed.probabilities[tasks], after[tasks], may_lead)
    return weighed


def _no_surer(before: np.ndarray, after: np.ndarray, may_lead: np.ndarray) -> np.ndarray:
    """Move rows toward `after`, until a class is as likely as the best was, or nearly leads when it may not."""
    change, rows, best = after - before, np.arange(len(before))[:, None], before.argmax(axis=1)[:, None]
    room = before[rows, best] - before
    speed = np.maximum(change, ~may_lead * (change - change[rows, best]) / 0.99)
    step = np.divide(room, speed, out=np.ones_like(room), where=speed > room).min(axis=1, keepdims=True)
    return before + np.maximum(step, TIE_BREAK) * change


def weigh_answers(
    fit: LabelFit, votes: LabelVotes, answers: ModelAnswers, chosen: np.ndarray, temperature: np.ndarray, memory: Memory
) -> LabelFit:
    """The fit, with each task's probabilities multiplied by what the `chosen` answers' prior adds to the common one.

    A model that the last full fit did not know has yet to earn any weight.
    """
    said, useful = _said_by_people(fit, votes), np.zeros(len(answers.models), bool)
    if memory.learning:
        useful = np.array([_is_useful(answers, chosen & (answers.model == at), said) for at in range(len(useful))])
    elif "models" not in memory.values:
        return replace(fit, model_weights=np.zeros(len(useful)))
    codes = memory.codes("models", answers.models)
    used = memory.keep_each("useful", codes, useful, default=False)[answers.model] & chosen & (answers.label >= 0)
    if not used.any():
        return replace(fit, model_weights=np.zeros(len(useful)))

    regression, converged = Regression(_with_known_ranks(answers, codes, memory), used, said), True
    if memory.learning:
        offset, weights, converged = regression.fit()
        memory.keep("offsets", offset)
        memory.keep_each("model weights", codes, weights.reshape(len(codes), -1).T)
    offset, weights = memory["offsets"], memory.each("model weights", codes).T.ravel()
    task, label = regression.task, regression.label
    probabilities = np.outer((np.bincount(task, minlength=votes.n_tasks) > 0) / temperature, offset)
    probabilities[task, label] += regression.by_cell @ weights / temperature[task]
    probabilities -= probabilities.max(axis=1, keepdims=True)
    np.exp(probabilities, out=probabilities)
    probabilities *= fit.probabilities
    probabilities /= probabilities.sum(axis=1, keepdims=True)
    added = np.bincount(
        answers.model[used], regression.by_answer @ weights / temperature[answers.task[used]], len(useful)
    )
    mean = added / np.maximum(np.bincount(answers.model[chosen], minlength=len(useful)), 1)
    return replace(fit, probabilities=probabilities, model_weights=mean, converged=fit.converged and converged)


def _with_known_ranks(answers: ModelAnswers, codes: np.ndarray, memory: Memory) -> ModelAnswers:
    """Each score's rank among those that its model gave in the whole project."""
    own = [np.flatnonzero((answers.model == model) & ~np.isnan(answers.score)) for model in range(len(codes))]
    has_scores = memory.keep_each("has scores", codes, answers.has_scores, default=False)
    if memory.learning:
        memory.keep("ranks", [_rank_curve(answers.score[rows], answers.rank[rows]) for rows in own])
        return answers
    rank = np.full(len(answers.task), 0.5)
    for model in np.flatnonzero(has_scores):
        rank[own[model]] = np.interp(answers.score[own[model]], *memory["ranks"][codes[model]])
    return replace(answers, rank=rank, has_scores=has_scores)


def _rank_curve(score: np.ndarray, rank: np.ndarray) -> np.ndarray:
    """The lowest and the highest score in each step of rank, over their ranks."""
    score, first = np.unique(score, return_index=True)
    steps_up = np.diff(np.floor(rank[first] * RANK_STEPS), prepend=-1, append=RANK_STEPS + 1) > 0
    return np.array([score, rank[first]])[:, steps_up[:-1] | steps_up[1:]]


def _said_by_people(fit: LabelFit, votes: LabelVotes) -> sparse.csr_array:
    """By task and class: 1 for gold, or else 1 shared among the classes that got a vote, by their probability."""
    task, label = np.divmod(np.unique(votes.task * votes.n_classes + votes.label), votes.n_classes)
    share = fit.probabilities[task, label] + 1e-12
    share *= (votes.gold[task] == NO_GOLD) / np.bincount(task, share)[task]
    known = np.flatnonzero(votes.gold != NO_GOLD)
    cells = np.r_[task, known], np.r_[label, votes.gold[known]]
    return sparse.csr_array((np.r_[share, np.ones(len(known))], cells), (votes.n_tasks, votes.n_classes))


def _is_useful(answers: ModelAnswers, own: np.ndarray, said: sparse.csr_array) -> bool:
    """Whether these answers agree with people clearly more than they would if shuffled among their tasks."""
    own = own & (said.sum(axis=1) > 0)[answers.task] & (answers.label >= 0)
    if not own.any():
        return False
    label, said = answers.label[own], said[answers.task[own]]
    habit, usual = np.bincount(label, minlength=said.shape[1]) / len(label), said.mean(axis=0)
    excess = said[np.arange(len(label)), label] - said @ habit - usual[label] + usual @ habit
    return bool(excess.sum() > CLEARLY_USEFUL * np.sqrt(excess @ excess) + 1e-9)


class Regression:
    """A cell is a task and a class that some model chose for it. Only cells have terms, so many classes cost little."""

    def __init__(self, answers: ModelAnswers, used: np.ndarray, said: sparse.csr_array) -> None:
        n_classes, model = said.shape[1], answers.model[used]
        keys, cell = np.unique(answers.task[used] * n_classes + answers.label[used], return_inverse=True)
        self.task, self.label = np.divmod(keys, n_classes)
        ramps = np.clip((answers.rank[used, None] - SCORE_KNOTS[:-1]) / np.diff(SCORE_KNOTS), 0, 1)
        values = np.column_stack([np.ones(len(cell)), ramps * answers.has_scores[model, None]])
        row, part = np.nonzero(values)
        column, n_weights = model[row] * len(SCORE_KNOTS) + part, len(answers.models) * len(SCORE_KNOTS)
        self.by_answer = sparse.csr_array((values[row, part], (row, column)), (len(cell), n_weights))
        self.by_cell = sparse.csr_array((values[row, part], (cell[row], column)), (len(keys), n_weights))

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
