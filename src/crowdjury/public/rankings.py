"""`infer_ranking`: a ranking engine, with an expert's review around it."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass, replace
from typing import Any

import pandas as pd

from crowdjury.engines import pairs
from crowdjury.engines.pairs.reading import Gold, gold_frame
from crowdjury.judge.calibration import shared_confidence
from crowdjury.judge.tables import with_task_confidence
from crowdjury.public.review import Reviewable, read_sheet, reviewed


@dataclass(frozen=True)
class RankingResult(Reviewable, pairs.RankingResult):
    """The engine's tables, which docs/python.md describes, and with a review the measured `error`."""

    _verdict, _answer = "side", "winner"


def infer_ranking(
    votes: pd.DataFrame,
    engine: str = "cgem",
    gold: Gold = None,
    per_task: bool = False,
    *,
    models: pd.DataFrame | None = None,
    review: pd.DataFrame | None = None,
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
            show one pair share one verdict, which the rest of the graph may overturn.
        models: Models' answers, as for `infer_labels`, with `winner` or `side` in place of `label`.
        review: As for `infer_labels`, with `winner` filled in: the item, or "left", "right" or "tie". It needs a
            `task` column in the votes.

    Raises:
        ValueError: The engine is unknown, a column or an id is missing, or a winner is neither side.
    """
    plain = pairs.infer_ranking(votes, engine, gold, per_task, models=models)
    known = gold_frame(gold, votes, per_task)
    sides = _sides(votes, plain.tasks)
    kept: dict[str, Any] = {"_shown": sides[["left", "right"]], "_gold": set(known.get("task", ()))}
    if review is None:
        return RankingResult(**vars(plain), **kept)
    column = "side" if "side" in review and review["side"].notna().any() else "winner"
    draws = read_sheet(review, plain.tasks.index, column, pd.Index([*sides["left"], *sides["right"]]).unique())
    given = draws.dropna(subset="answer")
    draws.loc[given.index, "answer"] = [
        _side(answer, task, *(sides.loc[task, ["left", "right"]] if column == "winner" else (None, None)))
        for task, answer in zip(given["task"], given["answer"], strict=True)
    ]
    if "winner" in known:  # one table takes one of the two columns
        by_winner = pd.Series(None, known.index, object).mask(known["winner"] == known["right"], "right")
        known = known.assign(side=known.get("side", by_winner.mask(known["winner"] == known["left"], "left")))

    def fit(answers: Mapping[Hashable, Any]) -> RankingResult:
        rows = sides.loc[list(answers)].assign(side=[None if side == "tie" else side for side in answers.values()])
        every = pd.concat([known.drop(columns="winner", errors="ignore"), rows.reset_index()], ignore_index=True)
        return RankingResult(**vars(pairs.infer_ranking(votes, engine, every, per_task, models=models)), **kept)

    return _one_confidence(reviewed(fit, draws), sides, per_task)


def _one_confidence(result: RankingResult, sides: pd.DataFrame, per_task: bool) -> RankingResult:
    """The review has corrected each task's confidence. A pair and all of its tasks must have the same."""
    shown = ((frozenset((left, right)), *group) for left, right, *group in sides.itertuples(index=False))
    unit = range(len(sides)) if per_task else pd.factorize(pd.Series(list(shown), dtype=object))[0]
    tasks = result.tasks.assign(question="", unit=pd.Series(unit, sides.index), gold=result.tasks["confidence"] == 1)
    tasks["confidence"] = shared_confidence(tasks)
    pairs = with_task_confidence(result.pairs.assign(question=""), tasks.reset_index().astype({"task": object}))
    return replace(result, tasks=tasks[result.tasks.columns], pairs=pairs[result.pairs.columns])


def _sides(votes: pd.DataFrame, tasks: pd.DataFrame) -> pd.DataFrame:
    columns = [name for name in ("left", "right", "group") if name in votes]
    if tasks.empty or "task" not in votes:
        return pd.DataFrame(columns=["left", "right"])
    sides = votes.drop_duplicates("task").set_index("task")[columns].astype(object).reindex(tasks.index)
    # Voters may have seen a task either way round, and `side` is as most of them saw it.
    turned = tasks["winner"].notna() & (sides["left"] != sides["right"])
    turned &= (tasks["winner"] == sides["left"]) != (tasks["side"] == "left")
    return sides.assign(
        left=sides["left"].mask(turned, sides["right"]), right=sides["right"].mask(turned, sides["left"])
    )


def _side(answer: Any, task: Hashable, left: Any, right: Any) -> str:
    if left != right and answer in (left, right):
        return "left" if answer == left else "right"
    if (side := str(answer).strip().lower()) not in ("left", "right", "tie"):
        raise ValueError(
            f"the review's answer {answer!r} to task {task!r} is neither of its items, nor left, right or tie"
        )
    return side
