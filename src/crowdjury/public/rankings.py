"""`infer_ranking`. The stages see tasks, workers and items as numbers, so the caller's may be of any type."""

from collections.abc import Hashable
from dataclasses import astuple, dataclass, field, fields, replace
from typing import Any

import numpy as np
import pandas as pd

from crowdjury.engines import pairs
from crowdjury.engines.ids import as_index, look_up
from crowdjury.engines.labels.votes import NO_GOLD
from crowdjury.engines.pairs.comparisons import Comparisons, label_of
from crowdjury.engines.pairs.crowd_check import CrowdCheck
from crowdjury.engines.pairs.models import check_answers, place_answers, unvoted_tasks
from crowdjury.engines.pairs.reading import Gold, read_comparisons
from crowdjury.judge.tables import with_task_confidence
from crowdjury.model.judgement import RANKING_COLUMNS
from crowdjury.model.leaderboard import CONTROLLED_COLUMNS, CategoryScore, Leaderboard, Reversal
from crowdjury.model.questions import Question
from crowdjury.public.earlier import Ids, check_result, starting_from
from crowdjury.public.review import Reviewable, read_sheet
from crowdjury.public.stages import Run, as_evidence, numbered_answers

_QUESTION = Question("winner", "comparison", "pairwise")
_SIDES = ["left", "right", "tie"]  # in the order of the classes in `engines.pairs.comparisons`
_ABOUT_ANSWERS = ["prompt", "category", "left_length", "right_length"]
_NEEDS_TASKS = "comparisons need a 'task' column in the votes to be reviewed"


@dataclass(frozen=True)
class RankingResult(Reviewable):
    """The tables that docs/python.md describes, as `engines.pairs.RankingResult` does in full."""

    tasks: pd.DataFrame
    items: pd.DataFrame
    pairs: pd.DataFrame
    workers: pd.DataFrame
    weights: pd.DataFrame
    converged: bool
    models: pd.DataFrame
    copiers: pd.DataFrame
    changes: pd.DataFrame
    crowd: CrowdCheck | None
    without_models: Any = None  # the same tables, from people and gold alone
    # These three are empty but for a leaderboard.
    sways: pd.DataFrame = field(default_factory=pd.DataFrame, kw_only=True)
    categories: pd.DataFrame = field(default_factory=pd.DataFrame, kw_only=True)
    reversals: pd.DataFrame = field(default_factory=pd.DataFrame, kw_only=True)
    _run: Run | None = field(default=None, kw_only=True, repr=False)  # None if the votes have no tasks
    _ids: Ids = field(default=Ids((), ()), kw_only=True, repr=False)
    _answer = "winner"

    def _plan(self, size: int, seed: int) -> pd.DataFrame:
        if self._run is None or self._shown is None:
            raise ValueError(_NEEDS_TASKS)
        plan = self._run.next_reviews(size, seed)
        return plan.assign(task=self._shown.index.take(plan["task"].to_numpy(int)))


def infer_ranking(
    votes: pd.DataFrame,
    engine: str = "cgem",
    gold: Gold = None,
    per_task: bool = False,
    *,
    models: pd.DataFrame | None = None,
    review: pd.DataFrame | None = None,
    earlier: RankingResult | None = None,
) -> RankingResult:
    """Turn pairwise votes into verdicts, a ranking and an account of each annotator.

    Args:
        votes: Columns `worker`, `left`, `right` and `winner` (missing for a tie). A `side` column ("left", "right",
            missing for a tie) may replace `winner`, and must where an item meets itself. With a `task` column, an
            annotator's last vote on a task counts; without one, every row does. With a `group` column, items are
            ranked within their group; without one, within the sets that comparisons connect.
        engine: One of "cgem", "cgem-paper", "graph-em", "em" and "bradley-terry".
        gold: Experts' answers, with the columns of `votes` except `worker`; or a mapping from task to winner. Gold
            fixes its verdict, and teaches the engine about the annotators who voted there.
        per_task: Judge each task by its own votes, as when two models answer many prompts. Otherwise the tasks that
            show one pair share one verdict, which the rest of the graph may overturn. Items that recur are then ranked
            as a leaderboard, which reads any columns `prompt`, `category`, `left_length` and `right_length`.
        models: Models' answers, as for `infer_labels`, with `winner` or `side` in place of `label`.
        review: As for `infer_labels`, with `winner` filled in: the item, or "left", "right" or "tie". It needs a
            `task` column in the votes.
        earlier: As for `infer_labels`. It tells of the people and the models, and nothing of the items. Both calls
            need a `task` column.

    Raises:
        ValueError: The engine is unknown, a column or an id is missing, or a winner is neither side.
    """
    has_tasks = isinstance(votes, pd.DataFrame) and "task" in votes
    if earlier is not None:
        check_result(earlier, RankingResult, "infer_ranking")
        if not (has_tasks and earlier._run):
            raise ValueError("earlier needs a 'task' column in the votes of both calls: number the rows to give one")
    if not has_tasks:
        # The stages are about tasks. Without any, there is only the engine's ranking.
        if review is not None:
            raise ValueError(_NEEDS_TASKS)
        found = vars(pairs.infer_ranking(votes, engine, gold, per_task, models=models))
        return RankingResult(**{each.name: found[each.name] for each in fields(RankingResult) if each.name in found})

    data = read_comparisons(votes, gold, per_task)
    if models is not None:
        models = check_answers(models, votes)
        if len(votes) and len(unvoted := unvoted_tasks(models, votes, data)):
            data = read_comparisons(votes, gold, per_task, unvoted)
    items, known = _tasks(data)
    task_ids = as_index(data.tasks.ids, "task")
    shown = pd.DataFrame(data.item_ids[items[: len(task_ids)]], task_ids, ["left", "right"], object)
    draws = None if review is None else _draws(review, shown)

    columns = {"left": _as_text(items[:, 0]), "right": _as_text(items[:, 1])}
    policy = {"engine": engine, "per_task": per_task, "left_item": "left", "right_item": "right"}
    if "group" in votes:
        columns["group"], policy["group"] = _as_text(data.group[items[:, 0]]), "group"
    if per_task:
        columns |= _about_answers([votes, gold, models], shown, len(items))
    rows = zip(*columns.values(), strict=True)
    task_data: dict[Any, Any] = {task: dict(zip(columns, row, strict=True)) for task, row in enumerate(rows)}
    said = None if models is None else _models(models, data, shown)
    evidence = as_evidence(_QUESTION, policy, task_data, _answers(data, known, draws), said, draws)
    ids = Ids(task_ids.tolist(), list(data.worker_ids))
    if earlier and earlier._run:
        evidence, ids = starting_from(earlier._run, earlier._ids, evidence, ids)
    run = Run(evidence)
    reviewed = None if review is None else review[review["task"].isin(votes["task"])]
    alone = None if models is None else infer_ranking(votes, engine, gold, per_task, review=reviewed, earlier=earlier)
    return replace(_result(run, data, shown, models), without_models=alone, _ids=ids)


def _tasks(data: Comparisons) -> tuple[np.ndarray, np.ndarray]:
    """Each task's left and right item, and the class of its gold. A pair that has only gold gets a task, at the end."""
    tasks, added = data.tasks, np.setdiff1d(np.arange(len(data.pair)), data.tasks.contest)
    pair, shown = data.pair[added], np.r_[tasks.shown, np.ones(len(added), int)]
    items = np.column_stack([np.r_[tasks.first, data.graph.first[pair]], np.r_[tasks.second, data.graph.second[pair]]])
    # Gold on one task reaches the others of its contest through the engine. Gold that names no task goes to them all.
    through_others = ~tasks.has_own_gold & np.isin(tasks.contest, tasks.contest[tasks.has_own_gold])
    gold = np.r_[np.where(through_others, np.nan, tasks.gold), data.gold[added]]
    return np.where(shown[:, None] > 0, items, items[:, ::-1]), label_of(gold, shown)


def _as_text(numbers: np.ndarray) -> list[str]:
    """A task's data names its items in text. This sorts as the numbers do."""
    distinct, place = np.unique(numbers, return_inverse=True)
    return np.array([f"{number:010}" for number in distinct.tolist()], object)[place].tolist()


def _about_answers(tables: list[Any], shown: pd.DataFrame, size: int) -> dict[str, Any]:
    """Each task's prompt, category and lengths, from the first row that gives them. They are None where none does."""
    found = {}
    tables = [table for table in tables if isinstance(table, pd.DataFrame) and {"task", "left"} <= {*table}]
    rows = pd.concat([table.filter(["task", "left", *_ABOUT_ANSWERS]) for table in tables])
    rows = rows.assign(task=look_up(rows["task"], shown.index.to_numpy())).query("task >= 0")
    if "left_length" in rows or "right_length" in rows:
        lengths = rows.reindex(columns=["left_length", "right_length"]).apply(pd.to_numeric, errors="coerce")
        given = rows.filter(lengths.columns)
        if given.shape[1] < 2 or (given.notna() & ~(lengths >= 0)).any(axis=None):
            raise ValueError("left_length and right_length must both be there, with numbers of 0 or more")
        mirrored = rows["left"].to_numpy(object) != shown["left"].to_numpy()[rows["task"]]
        rows[lengths.columns] = np.where(mirrored[:, None], lengths.iloc[:, ::-1], lengths)
    for name in rows.columns.intersection(_ABOUT_ANSWERS):
        cells = rows[name].astype(object).groupby(rows["task"].to_numpy()).first().reindex(range(size))
        found[name] = [None if pd.isna(cell) is True else str(cell) for cell in cells]
    return found


def _draws(review: pd.DataFrame, shown: pd.DataFrame) -> pd.DataFrame:
    """As `read_sheet` gives them, in numbers. An `answer` of NO_GOLD is none."""
    column = "side" if "side" in review and review["side"].notna().any() else "winner"
    draws = read_sheet(review, shown.index, column, as_index(dict.fromkeys(shown.to_numpy().ravel())))
    number = {task: at for at, task in enumerate(shown.index)}
    task, answer = np.array([number[each] for each in draws["task"]], int), np.full(len(draws), NO_GOLD)
    for row in np.flatnonzero(draws["answer"].notna()):
        left, right = shown.iloc[task[row]] if column == "winner" else (None, None)
        answer[row] = _SIDES.index(_side(draws["answer"].iloc[row], draws["task"].iloc[row], left, right))
    return draws.assign(task=task, answer=answer)


def _side(answer: Any, task: Hashable, left: Any, right: Any) -> str:
    if left != right and answer in (left, right):
        return "left" if answer == left else "right"
    if (side := str(answer).strip().lower()) not in ("left", "right", "tie"):
        raise ValueError(
            f"the review's answer {answer!r} to task {task!r} is neither of its items, nor left, right or tie"
        )
    return side


def _answers(data: Comparisons, gold: np.ndarray, draws: pd.DataFrame | None) -> pd.DataFrame:
    votes, shown = data.votes, data.tasks.shown[data.votes.task]
    answers = numbered_answers(
        (votes.task, votes.worker, label_of(votes.answer, shown)), data.time, gold, draws, _SIDES
    )
    mirrored = np.r_[votes.shown != shown, np.zeros(len(answers) - len(shown), bool)]
    return answers.astype({"value": object}).assign(mirrored=mirrored, prefilled=False)


def _models(models: pd.DataFrame, data: Comparisons, shown: pd.DataFrame) -> pd.DataFrame:
    said = place_answers(models, data)
    values = np.array(_SIDES, object)[said["label"]]
    mirrored = "left" in said and said["left"].to_numpy(object) != shown["left"].reindex(said["task"]).to_numpy()
    return said.filter(["model", "score", "time"]).assign(task=said["position"], value=values, mirrored=mirrored)


def _result(run: Run, data: Comparisons, shown: pd.DataFrame, models: pd.DataFrame | None) -> RankingResult:
    """With the caller's ids in place of the numbers."""
    fit, verdicts = run.fit, run.fit.verdicts
    assert verdicts and fit.models is not None
    tasks, edges = verdicts.tasks, fit.pairs
    if run.error:
        tasks = tasks.assign(confidence=run.calibrated.tasks["confidence"].to_numpy())
        edges = with_task_confidence(edges.assign(question=_QUESTION.name), run.calibrated.tasks)[edges.columns]
    tasks = tasks.iloc[: len(shown)].dropna(subset="verdict")
    items, workers = as_index(data.item_ids, "item"), as_index(data.worker_ids, "worker")
    ids = {"task": shown.index, "worker": workers, "other": workers}
    ids |= dict.fromkeys(["winner", "loser", "higher", "lower", "item"], items)
    if run.evidence.policy.question(_QUESTION.name).group:
        ids["group"] = as_index(data.group_ids)

    def with_names(table: pd.DataFrame) -> pd.DataFrame:
        return table.assign(**{name: _named(table[name], ids[name]) for name in ids if name in table})

    def reindexed(table: pd.DataFrame, names: pd.Index) -> pd.DataFrame:
        return with_names(table).set_axis(names.take(table.index.to_numpy(int)))

    tasks = reindexed(tasks[["winner", "side", "confidence", "difficulty", "hard", "votes"]], shown.index)
    scores = fit.models
    if models is not None:  # with their answers to the tasks that the result lacks
        counts = models.groupby("model", sort=False, observed=True)["task"].nunique()
        scores = scores.reindex(scores.index.append(counts.index).unique()).assign(answers=counts)
    return RankingResult(
        tasks=tasks.astype({"winner": object, "side": str, "votes": int}),
        items=reindexed(fit.ranking.filter([*RANKING_COLUMNS[2:], *CONTROLLED_COLUMNS]), items),
        pairs=with_names(edges).astype({"task": object}).reset_index(drop=True),
        workers=reindexed(fit.workers, workers),
        weights=with_names(verdicts.weights),
        converged=fit.converged,
        models=scores,
        copiers=with_names(fit.copiers),
        changes=with_names(fit.changes),
        crowd=fit.crowd,
        **({name: with_names(table) for name, table in _tables(fit.leaderboard).items()} if fit.leaderboard else {}),
        error=run.error,
        _run=run,
        _shown=shown,
    )


def _tables(board: Leaderboard) -> dict[str, Any]:
    sways: list[dict[str, Any]] = []
    for sway in board.sways:
        sways.append({"judge": sway.judge, "answers": sway.answers, "used": sway.used})
        for name in ("longer_wins", "twice_as_long_wins", "left_wins"):
            figures = astuple(found) if (found := getattr(sway, name)) else [np.nan] * 3
            sways[-1] |= zip((name, f"{name}_low", f"{name}_high"), figures, strict=True)
    listed: dict[str, Any] = {"categories": (CategoryScore, board.categories), "reversals": (Reversal, board.reversals)}
    return {"sways": pd.DataFrame(sways)} | {
        name: pd.DataFrame(map(astuple, rows), columns=[each.name for each in fields(row)])
        for name, (row, rows) in listed.items()
    }


def _named(numbers: pd.Series, ids: pd.Index) -> pd.Series:
    """None where a number is missing, or is that of a task that we added."""
    at = numbers.astype(object).fillna(len(ids)).to_numpy(int)
    if (at < len(ids)).all():
        return pd.Series(ids.take(at), numbers.index, ids.dtype)
    named = np.append(ids.to_numpy(object), np.array([None]))[np.minimum(at, len(ids))]
    return pd.Series(named, numbers.index, object)
