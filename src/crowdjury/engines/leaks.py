"""Has a model seen the votes that it is compared with? For any kind of answer, given whether two answers agree.

An answer that was given before all of its task's votes is `fair`. A model's other answers are checked together.

If a model has not seen the votes, then however good it is, each task has some chance that a voter contradicts it, and
the task's voters do so independently. So it must sometimes be outvoted, and it does no better where a voter is alone.
We fit the votes with any mixture of such chances. Then we let a share of the answers be copied, from the majority, the
first vote or any vote, and ask how much likelier that makes the votes. Likelihoods are compared, and not rates of
agreement, because they still hold where a task's votes decided whether it got more.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import gammaln, log_expit, logit

PASSED, FAILED, UNCLEAR = "passed", "failed", "unclear"
"""What the check says of a model's answers that are not fair."""
MISDATED = "misdated"
"""Even the answers that are dated before the votes repeat them, as when old votes are entered later."""

SUSPICIOUS, CONVINCING, BEYOND_DATES = 3.0, 5.0, 12.0
"""The log-likelihood that copying must gain on tasks with several votes, for UNCLEAR, FAILED and MISDATED."""
SUSPICIOUS_WITH_LONE_VOTES = 1.5
"""Less, because a copy does most harm there: it passes for a second opinion."""
ALLOWED_SHARE = 0.1
"""So much copying is not looked for. In a large project, any small misfit would otherwise pass for it."""
FEWEST_TASKS, FEWEST_DEPARTURES = 30, 3
"""To pass, a model needs so many tasks with several votes, and so many where it departs from the majority."""
MISS_LOG_ODDS = np.array([-7, -4.5, -3.5, -2.8, -2.2, -1.7, -1.3, -0.9, -0.5, 0, 0.6, 1.3, 2.2, 3.5, 7])
"""The tasks' chances that a voter contradicts the model."""
SCATTER = np.array([1e-6, 0.7, 3, 100])
"""How far such voters differ from each other, as the concentration of a Chinese restaurant process."""
WORKER_RANGE, WORKER_PRIOR_VOTES = 1.5, 10
"""Workers' log-odds differ from the mean by at most this. Otherwise a model could copy one, who would look perfect."""
MOST_TASKS, MOST_VOTES = 10_000, 9
"""What is read of a large project, and of each task."""

Agreement = Callable[[np.ndarray, np.ndarray], np.ndarray]


def are_fair(models: pd.DataFrame, votes: pd.DataFrame) -> np.ndarray:
    """Which answers came before every vote on their `task`, by the `time` of both. A missing time shows nothing."""
    tasks = pd.Index(votes["task"].unique(), dtype=object, tupleize_cols=False)
    task, own = (
        tasks.get_indexer(pd.Index(each["task"], dtype=object, tupleize_cols=False)) for each in (votes, models)
    )
    first = np.full(len(tasks) + 1, np.inf)  # the last is for the tasks without votes
    np.minimum.at(first, task, np.nan_to_num(_seconds(votes), nan=-np.inf))
    return (own < 0) | (_seconds(models) < first[own])


def _seconds(table: pd.DataFrame) -> np.ndarray:
    if "time" not in table:
        return np.full(len(table), np.nan)
    if pd.api.types.is_numeric_dtype(table["time"]):
        return table["time"].to_numpy(float, na_value=np.nan)
    dates = pd.to_datetime(table["time"].astype(str), errors="coerce", utc=True, format="ISO8601")
    return (dates - pd.Timestamp(0, tz="UTC")).dt.total_seconds().to_numpy(float)


def are_trusted(models: pd.DataFrame) -> pd.Series:
    """Which answers cannot have come from the votes, by their `fair` and their model's `check`."""
    return (models["check"] == PASSED) | (models["fair"] & (models["check"] != MISDATED))


def check_for_leaks(
    votes: pd.DataFrame,
    models: pd.DataFrame,
    agree: Agreement = np.equal,
    *,
    steered: bool = False,
    numbers: bool = False,
) -> dict[object, str]:
    """By model: PASSED, FAILED, UNCLEAR or MISDATED.

    Args:
        votes: People's blind votes, the earliest first: `task`, `worker` and `answer`.
        models: `task`, `model`, `answer` and `fair`, one row for each task and model.
        agree: From two arrays of answers, whether each pair agrees.
        steered: Tasks are known to have stopped at one vote because a model confirmed it.
        numbers: The answers are points on a scale, so a model could also repeat their mean.
    """
    task, ids = pd.factorize(votes["task"])
    votes = votes.assign(task=task, worker=pd.factorize(votes["worker"])[0]).sort_values("task", kind="stable")
    votes = votes[votes["task"] % (len(ids) // MOST_TASKS + 1) == 0].groupby("task").head(MOST_VOTES)
    votes = votes[["task", "worker", "answer"]].reset_index(drop=True)
    votes["camp"] = _camps(votes, agree)
    known = pd.Index(ids, dtype=object, tupleize_cols=False)
    models = models.assign(task=known.get_indexer(pd.Index(models["task"], dtype=object, tupleize_cols=False)))
    checks = {}
    for name, own in models.groupby("model", observed=True, sort=False):
        met = votes.merge(own[["task", "answer", "fair"]], on="task", suffixes=("", "_of_model"))
        met["hit"] = np.asarray(agree(met["answer_of_model"].to_numpy(), met["answer"].to_numpy()), bool)
        checks[name] = _check(met, steered) if len(met) else UNCLEAR
        if numbers and checks[name] in (PASSED, UNCLEAR) and _lies_between(met[~met["fair"]]):
            checks[name] = FAILED
    return checks


def check_by_verdicts(agrees: np.ndarray, confidence: np.ndarray, allowed: float = ALLOWED_SHARE) -> str:
    """For verdicts that also rest on other tasks' votes, which a model can repeat and still be outvoted.

    Even the truth agrees with a verdict only as often as its confidence says, and so on a close call half the time.
    Copying of up to the `allowed` share is not looked for.
    """
    shares, accuracies = np.linspace(0, 1, 21), np.linspace(0.5, 1, 26)[:, None]
    (levels, sides), counts = np.unique([confidence.round(2).clip(0.5, 0.99), agrees], axis=1, return_counts=True)
    independent = levels * accuracies + (1 - levels) * (1 - accuracies)
    chance = (shares[:, None, None] * (1 - independent) + independent).clip(max=1 - 1e-9)
    best = (np.log(np.where(sides, chance, 1 - chance)) @ counts).max(axis=1)
    gain = best.max() - best[shares <= allowed].max()
    return FAILED if gain > CONVINCING else UNCLEAR if gain > SUSPICIOUS else PASSED


def _lies_between(met: pd.DataFrame) -> bool:
    """Whether a task's first two votes are on opposite sides of the model's number more often than on the same side.

    Only a model that knows them can do that: its own errors would put them on the same side.
    """
    gap = met["answer"].astype(float) - met["answer_of_model"].astype(float)
    side = np.sign(gap.round(9))
    side -= side.groupby(met["worker"]).transform("sum") / (side.groupby(met["worker"]).transform("size") + 10)
    place, by_task = met.groupby("task").cumcount(), side.set_axis(met["task"])
    same = (by_task[(place == 0).to_numpy()] * by_task[(place == 1).to_numpy()]).dropna()
    return bool(same.sum() < -np.sqrt(2 * CONVINCING * (same @ same)))


def _camps(votes: pd.DataFrame, agree: Agreement) -> np.ndarray:
    """For each vote, the first vote on its task that agrees with it."""
    pairs = votes[["task"]].reset_index().merge(votes[["task"]].reset_index(), on="task")
    later, earlier = pairs.loc[pairs["index_x"] > pairs["index_y"], ["index_x", "index_y"]].to_numpy(int).T
    answers, camp = votes["answer"].to_numpy(), np.arange(len(votes))
    alike = np.asarray(agree(answers[later], answers[earlier]), bool)
    np.minimum.at(camp, later[alike], earlier[alike])
    return camp


def _check(met: pd.DataFrame, steered: bool) -> str:
    found = _weigh_evidence(met, steered)
    excused = found in (FAILED, MISDATED) and not steered and only_suspects_were_asked_again(met)
    return UNCLEAR if excused else found


def _weigh_evidence(met: pd.DataFrame, steered: bool) -> str:
    tasks = _Tasks.of(met)
    several, exposed = tasks.votes > 1, ~tasks.fair
    if tasks.gain(tasks.fair & several, among=tasks.fair) > BEYOND_DATES:
        return MISDATED
    if (gain := tasks.gain(exposed & several)) > CONVINCING:
        return FAILED
    if (exposed & several).sum() < FEWEST_TASKS or (exposed & tasks.departs).sum() < FEWEST_DEPARTURES:
        return UNCLEAR
    # Lone votes that agree too well were copied, or else were left alone because they agreed. So they fail no model.
    if not steered and (exposed & ~several).any() and tasks.gain(exposed) > SUSPICIOUS_WITH_LONE_VOTES:
        return UNCLEAR
    return UNCLEAR if gain > SUSPICIOUS else PASSED


def only_suspects_were_asked_again(met: pd.DataFrame) -> bool:
    """Whether second votes went where the model doubted the first. It then sides with them, as a copy of them would.

    No copy contradicts most of the first votes, or most votes by the people whose lone ones it confirms.
    `met` has each vote's `task` and `worker`, the earliest first, and `hit` where the model agrees.
    """
    lone = ~met["task"].duplicated(keep=False)
    if lone.sum() < FEWEST_TASKS or lone.all():
        return False
    hit, half = met["hit"], met.loc[lone, "hit"].mean() / 2
    firsts, by_the_same = ~met["task"].duplicated(), met["worker"].isin(met.loc[lone, "worker"])
    return any(len(own := hit[~lone & each]) and own.mean() < half for each in (firsts, by_the_same))


@dataclass(frozen=True)
class _Tasks:
    """One model's tasks. A type of task is a pair from MISS_LOG_ODDS and SCATTER."""

    votes: np.ndarray
    fair: np.ndarray
    departs: np.ndarray
    """More voters gave some other answer than the model's."""
    independent: np.ndarray
    """By task and type: the chance of these votes and this answer, if the model did not see the votes."""
    of_votes: np.ndarray
    """By task and type: the chance of these votes, whatever the model answered."""
    copied: np.ndarray
    """By task: the chance of this answer if it copies the majority, the first vote, or any vote."""

    @classmethod
    def of(cls, met: pd.DataFrame) -> "_Tasks":
        hit = met["hit"].to_numpy(bool)
        _, first, task, votes = np.unique(met["task"], return_index=True, return_inverse=True, return_counts=True)
        # A camp is the voters who gave one answer. Each task also gets an empty camp, for an answer that nobody gave.
        width = met["camp"].max() + 3
        keys = np.r_[task * width + np.where(hit, 1, met["camp"] + 2), np.arange(len(votes)) * width]
        keys, camp = np.unique(keys, return_inverse=True)
        at, camp = keys // width, camp[: len(task)]
        size, starts = np.bincount(camp, minlength=len(keys)), np.flatnonzero(keys % width == 0)
        own = starts + (np.bincount(task, hit) > 0)

        log_odds = MISS_LOG_ODDS + _worker_effects(met["worker"].to_numpy(), hit)[:, None]
        if_backed = np.zeros((len(keys), len(MISS_LOG_ODDS)))
        np.subtract.at(if_backed, camp, log_odds)
        if_backed += np.add.reduceat(log_expit(log_odds), first)[at]
        chances = np.exp(if_backed[:, :, None] + _log_scatter(size, at)[:, None, :]).reshape(len(keys), -1)
        of_votes = np.add.reduceat(chances, starts)
        scale = of_votes.max(axis=1, keepdims=True)

        is_top = size == np.maximum.reduceat(size, starts)[at]
        copied = np.column_stack([is_top[own] / np.bincount(at, is_top), hit[first], size[own] / votes])
        return cls(
            votes, met["fair"].to_numpy(bool)[first], ~is_top[own], chances[own] / scale, of_votes / scale, copied
        )

    def gain(self, suspect: np.ndarray, among: np.ndarray | slice = slice(None)) -> float:
        """The log-likelihood that copying on the `suspect` tasks gains."""
        if not suspect.any():
            return 0
        rows = np.column_stack([suspect, self.copied, self.independent, self.of_votes])[among]
        # Most tasks are alike, so each sort is worked out once.
        key = (rows @ np.sqrt(np.arange(2, rows.shape[1] + 2))).round(9)
        _, example, counts = np.unique(key, return_index=True, return_counts=True)
        rows = rows[example]
        mixture = _Mixture(counts, rows[:, 0], rows[:, 1:4], *np.hsplit(rows[:, 4:], 2))
        return mixture.fit(1) - mixture.fit(ALLOWED_SHARE)


def _worker_effects(worker: np.ndarray, hit: np.ndarray) -> np.ndarray:
    """For each vote, how much its worker adds to the log-odds of contradicting the model, to the nearest quarter."""
    usual = ((~hit).sum() + 1) / (len(hit) + 2)
    rate = (np.bincount(worker, ~hit) + WORKER_PRIOR_VOTES * usual) / (np.bincount(worker) + WORKER_PRIOR_VOTES)
    effect = logit(rate)[worker]
    return np.round(4 * np.clip(effect - effect.mean(), -WORKER_RANGE, WORKER_RANGE)) / 4


def _log_scatter(size: np.ndarray, task: np.ndarray) -> np.ndarray:
    """By camp and SCATTER: the log-chance that the task's other voters fall into the camps that they do."""
    voters, camps, orders = (
        (np.bincount(task, each)[task] - each)[:, None]
        for each in (size, 1.0 * (size > 0), gammaln(np.maximum(size, 1)))
    )
    return camps * np.log(SCATTER) + orders + gammaln(SCATTER) - gammaln(SCATTER + voters)


@dataclass(frozen=True)
class _Mixture:
    """Each row stands for `counts` tasks. See `_Tasks`."""

    counts: np.ndarray
    suspect: np.ndarray
    copied: np.ndarray
    independent: np.ndarray
    of_votes: np.ndarray

    def fit(self, most: float) -> float:
        """The best log-likelihood, if at most this share of the suspect answers is copied."""
        from scipy.optimize import minimize

        types = self.independent.shape[1]
        start = np.r_[most / 2, np.full(3, 3**-0.5), np.full(types, types**-0.5)]
        bounds = [(0, most - 1e-6)] + [(None, None)] * (3 + types)
        return -minimize(self.objective, start, jac=True, method="L-BFGS-B", bounds=bounds, options={"ftol": 1e-7}).fun

    def objective(self, point: np.ndarray) -> tuple[float, np.ndarray]:
        """The negative log-likelihood, and its gradient.

        A point is the share that is copied, and then the square roots of the shares of the sources and of the types.
        """
        share, roots = point[0] * self.suspect, (point[1:4], point[4:])
        sources, types = (each**2 / (each @ each) for each in roots)
        independent, of_votes, copied = self.independent @ types, self.of_votes @ types, self.copied @ sources
        likelihood = (1 - share) * independent + share * of_votes * copied + 1e-300
        weight = self.counts / likelihood
        of_sources = (weight * share * of_votes) @ self.copied
        of_types = (weight * (1 - share)) @ self.independent + (weight * share * copied) @ self.of_votes
        slopes = [
            2 * root * (slope - slope @ shares) / (root @ root)
            for root, shares, slope in zip(roots, (sources, types), (of_sources, of_types), strict=True)
        ]
        of_share = (weight * self.suspect) @ (of_votes * copied - independent)
        return -self.counts @ np.log(likelihood), -np.r_[of_share, *slopes]
