"""The way in to the ranking engines: `fit` for a whole project, and `predict` for a few of its tasks later."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from crowdjury.engines.ids import as_index
from crowdjury.engines.labels.voices import Voices
from crowdjury.engines.models import ModelWeights
from crowdjury.engines.pairs.baselines import BASELINES
from crowdjury.engines.pairs.cgem import CgemParameters
from crowdjury.engines.pairs.comparisons import Comparisons
from crowdjury.engines.pairs.context import GraphContext
from crowdjury.engines.pairs.estimates import ContestVerdicts, Edges, RankingFit
from crowdjury.engines.pairs.models import (
    came_first,
    check_answers,
    checked_by_ranking,
    fit_model_weights,
    predict_model_evidence,
    read_answers,
    score_models,
    unvoted_tasks,
)
from crowdjury.engines.pairs.reading import Gold, read_comparisons
from crowdjury.engines.pairs.result import RankingResult, tabulate, task_table, weight_table
from crowdjury.engines.pairs.voices import fit_by_voice, predict_by_voice

ENGINES = ("cgem", *BASELINES)

_NO_VERDICTS = ContestVerdicts(np.zeros((0, 3)), np.zeros(0))


@dataclass(frozen=True)
class RankingParameters:
    per_task: bool
    has_ties: bool  # if not, they cannot judge one
    voices: Voices
    cgem: CgemParameters
    models: ModelWeights | None = None  # None if no model has weight


@dataclass(frozen=True)
class FittedRanking:
    result: RankingResult
    probability: np.ndarray  # as in `ContestVerdicts`
    parameters: RankingParameters | None = None  # only `cgem` has them, and only from votes with tasks
    context: GraphContext | None = None  # where tasks share verdicts, `predict` needs its `by_task` too


def infer_ranking(
    votes: pd.DataFrame,
    engine: str = "cgem",
    gold: Gold = None,
    per_task: bool = False,
    *,
    models: pd.DataFrame | None = None,
) -> RankingResult:
    """Turn pairwise votes into verdicts, a ranking and an account of each annotator.

    Args:
        votes: Columns `worker`, `left`, `right` and `winner` (missing for a tie). A `side` column ("left", "right",
            missing for a tie) may replace `winner`, and must where an item meets itself. With a `task` column, an
            annotator's last vote on a task counts; without one, every row does. With a `group` column, items are
            ranked within their group; without one, within the sets that comparisons connect. An optional `time`
            (dates, ISO text or numbers) lets `cgem` notice that an annotator's skill has changed.
        engine: One of "cgem", "cgem-paper", "graph-em", "em" and "bradley-terry".
        gold: Experts' answers, with the columns of `votes` except `worker`; or a mapping from task to winner. Gold
            fixes its verdict, and teaches the engine about the annotators who voted there.
        per_task: Judge each task by its own votes, as when two models answer many prompts. Otherwise the tasks that
            show one pair share one verdict, which the rest of the graph may overturn.
        models: Models' answers: `task`, `model`, `winner` or `side` and, if there is one, a `score` that is higher when
            the model is surer. `cgem` weighs them by how well they foretell people's votes, which must have been cast
            without seeing them; other engines only score them. With `left` and `right` (and `group`, if the votes have
            one), a side is as that row shows it, and if any model earns weight, a task that only models answered gets
            a row with 0 `votes`. A `time` is as for labels.

    Raises:
        ValueError: The engine is unknown, a column or an id is missing, or a winner is neither side.
    """
    return fit(votes, engine, gold, per_task, models).result


def fit(votes: pd.DataFrame, engine: str, gold: Gold, per_task: bool, models: pd.DataFrame | None) -> FittedRanking:
    """The arguments are those of `infer_ranking`."""
    if engine not in ENGINES:
        raise ValueError(f"unknown ranking engine {engine!r}: choose from {', '.join(ENGINES)}")
    data = read_comparisons(votes, gold, per_task)
    models = None if models is None else check_answers(models, votes)
    fitted = by_people = _run(data, engine)
    if models is None:
        return fitted

    unvoted = unvoted_tasks(models, votes, data) if len(votes) else pd.DataFrame()
    wider = read_comparisons(votes, gold, per_task, unvoted) if len(unvoted) else data
    answers, mean_weights = read_answers(models, wider), None
    if engine == "cgem" and (answers["position"] >= 0).any():
        probability = np.full((len(wider.gold), 3), 1 / 3)
        # More tasks and items change the codes, but not the order of the votes.
        probability[wider.votes.contest] = by_people.probability[data.votes.contest]
        answers = answers if per_task else checked_by_ranking(answers, wider, probability)
        weights, evidence, mean_weights = fit_model_weights(answers, wider, probability)
        if mean_weights.any():
            first = came_first(answers, wider, mean_weights)
            fitted = _run(replace(wider, model_evidence=evidence, models_came_first=first), engine, weights)
    scores = score_models(answers, wider, mean_weights)
    return replace(fitted, result=replace(fitted.result, models=scores, without_models=by_people.result))


def predict(
    parameters: RankingParameters, by_task: pd.DataFrame, votes: pd.DataFrame, gold: Gold, models: pd.DataFrame | None
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The `tasks` and `weights` of a `RankingResult`. If tasks share verdicts, each needs its row in `by_task`."""
    data = read_comparisons(votes, gold, parameters.per_task)
    models = None if models is None or parameters.models is None else check_answers(models, votes)
    if models is not None and len(unvoted := unvoted_tasks(models, votes, data)):
        data = read_comparisons(votes, gold, parameters.per_task, unvoted)
    data, verdicts = replace(data, has_ties=parameters.has_ties), _NO_VERDICTS
    if len(data.gold):
        if models is not None and parameters.models is not None:
            evidence = predict_model_evidence(parameters.models, read_answers(models, data), data)
            data = replace(data, model_evidence=evidence)
        verdicts = predict_by_voice(parameters.voices, parameters.cgem, data, by_task)
    tasks, workers = as_index(data.tasks.ids, "task"), as_index(data.worker_ids, "worker")
    return task_table(data, verdicts, tasks), weight_table(data, verdicts, tasks, workers)


def _run(data: Comparisons, engine: str, models: ModelWeights | None = None) -> FittedRanking:
    if not len(data.gold) or engine in BASELINES:
        nothing = np.zeros(0)
        empty = RankingFit(_NO_VERDICTS, Edges(nothing, nothing), nothing, converged=True)
        ranking = BASELINES[engine](data) if len(data.gold) else empty
        return FittedRanking(tabulate(data, ranking), ranking.verdicts.probability)
    found = fit_by_voice(data)
    ranking, workers = found.fit.ranking, as_index(data.worker_ids, "worker")
    result = replace(
        tabulate(data, ranking),
        copiers=_with_names(found.copiers, workers, "worker", "other"),
        changes=_with_names(found.changes, workers, "worker"),
    )
    parameters = None
    if found.voices is not None:
        parameters = RankingParameters(data.per_task, data.has_ties, found.voices, found.fit.parameters, models)
    return FittedRanking(result, ranking.verdicts.probability, parameters, found.fit.context)


def _with_names(table: pd.DataFrame, workers: pd.Index, *columns: str) -> pd.DataFrame:
    return table.assign(**{column: workers.take(table[column].to_numpy(dtype=int)) for column in columns})
