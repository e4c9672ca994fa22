"""What an engine returns, and the tables that callers get."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from crowdjury.engines.labels.votes import NO_GOLD, LabelVotes
from crowdjury.engines.tables import or_na, or_nan

NO_MODELS = pd.DataFrame(
    columns=["answers", "agreement", "people_agreement", "weight", "can_replace", "votes_needed", "leak_check"],
    index=pd.Index([], name="model"),
)
NO_COPIERS = pd.DataFrame(columns=["worker", "other", "tasks", "agreement", "expected"])
NO_CHANGES = pd.DataFrame(columns=["worker", "since", "votes", "accuracy_before", "accuracy_since"])


@dataclass(frozen=True)
class LabelVerdicts:
    """A value that the engine does not model is NaN or <NA>.

    Attributes:
        tasks: By task: `label`; `confidence`, the probability that the label is right; `difficulty`, how likely an
            average annotator is to get the task wrong; `hard`; and the number of `votes`.
        probabilities: By task, a column per class.
        weights: A row per vote: `task`, `worker` and `weight`, the log-odds that the vote adds to the class it chose
            against the others, before `hard-easy` softens a large lead. It is 1 for `majority`.
        temperature: For each row of `tasks`, what its log-odds were divided by.
    """

    tasks: pd.DataFrame
    probabilities: pd.DataFrame
    weights: pd.DataFrame
    temperature: np.ndarray | None = field(default=None, kw_only=True, repr=False)


@dataclass(frozen=True)
class LabelResult(LabelVerdicts):
    """The verdicts, and what was learnt on the way.

    Attributes:
        workers: By worker, most accurate first: the number of `votes`; `accuracy`, with its 90% interval from
            `accuracy_low` to `accuracy_high`; `accuracy_easy` and `accuracy_hard`.
        converged: False if the fit stopped at its limit of iterations.
        copiers: A row for each `worker` and `other` who seem to copy each other or one source: the `tasks` that they
            share, their `agreement` there, and the agreement `expected` if they worked apart. Their equal answers
            count once. Only `hard-easy` looks for them.
        changes: A row for each `worker` whose accuracy changed: the time `since` which it has, their `votes` from then
            on, `accuracy_before` and `accuracy_since`. It needs `hard-easy`, and a `time` column in the votes.
    """

    workers: pd.DataFrame
    converged: bool
    copiers: pd.DataFrame = field(default_factory=NO_COPIERS.copy)
    changes: pd.DataFrame = field(default_factory=NO_CHANGES.copy)


@dataclass(frozen=True)
class LabelFit:
    """An engine's findings, as arrays in the order of `LabelVotes`. None stands for what it does not model."""

    probabilities: np.ndarray
    weights: np.ndarray
    converged: bool = True
    difficulty: np.ndarray | None = None
    hard: np.ndarray | None = None
    accuracy: np.ndarray | None = None
    accuracy_low: np.ndarray | None = None
    accuracy_high: np.ndarray | None = None
    accuracy_easy: np.ndarray | None = None
    accuracy_hard: np.ndarray | None = None
    temperature: np.ndarray | None = None
    copiers: pd.DataFrame = field(default_factory=NO_COPIERS.copy)
    changes: pd.DataFrame = field(default_factory=NO_CHANGES.copy)


def tabulate_verdicts(votes: LabelVotes, fit: LabelFit) -> LabelVerdicts:
    """The tables take over the fit's probabilities without a copy: with many classes they are most of the memory."""
    probabilities, known = fit.probabilities, np.flatnonzero(votes.gold != NO_GOLD)
    probabilities[known] = votes.gold[known, None] == np.arange(votes.n_classes)
    best = likeliest(probabilities)
    labels, rows = votes.classes.take(best), np.arange(votes.n_tasks)
    tasks = pd.DataFrame(
        {
            "label": pd.Series(labels, dtype=labels.dtype),
            "confidence": probabilities[rows, best],
            "difficulty": or_nan(fit.difficulty, rows),
            "hard": or_na(fit.hard, rows),
            "votes": votes.per_task,
        }
    ).set_axis(votes.tasks)
    weights = pd.DataFrame(
        {"task": votes.tasks.take(votes.task), "worker": votes.workers.take(votes.worker), "weight": fit.weights}
    )
    by_class = pd.DataFrame(probabilities, index=votes.tasks, columns=votes.classes.rename(None), copy=False)
    return LabelVerdicts(tasks, by_class, weights, temperature=fit.temperature)


def likeliest(probabilities: np.ndarray) -> np.ndarray:
    """The margin lets a tie go to the first class on every machine, and not to whichever the last bit favours."""
    is_top = probabilities >= probabilities.max(axis=1, keepdims=True, initial=0) - 1e-12
    return is_top.argmax(axis=1) if len(is_top) else np.zeros(0, dtype=int)


def tabulate(votes: LabelVotes, fit: LabelFit) -> LabelResult:
    rates = ("accuracy", "accuracy_low", "accuracy_high", "accuracy_easy", "accuracy_hard")
    workers = pd.DataFrame(
        {"votes": votes.per_worker} | {name: or_nan(getattr(fit, name), np.arange(votes.n_workers)) for name in rates},
        index=votes.workers,
    )
    return LabelResult(
        **vars(tabulate_verdicts(votes, fit)),
        workers=workers.sort_values("accuracy", ascending=False, kind="stable"),
        converged=bool(fit.converged),
        copiers=_with_names(fit.copiers, votes, "worker", "other"),
        changes=_with_names(fit.changes, votes, "worker"),
    )


def _with_names(table: pd.DataFrame, votes: LabelVotes, *columns: str) -> pd.DataFrame:
    return table.assign(**{column: votes.workers.take(table[column].to_numpy(dtype=int)) for column in columns})
