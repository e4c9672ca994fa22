"""Run the right engine on one question's votes, and give both kinds of result one shape."""

from dataclasses import dataclass, field

import pandas as pd

from crowdjury.engines import labels, pairs
from crowdjury.errors import UserError
from crowdjury.judge.layout import Layout
from crowdjury.judge.votes import classes
from crowdjury.labelstudio.questions import Question
from crowdjury.settings import QuestionPolicy


@dataclass(frozen=True)
class Fit:
    tasks: pd.DataFrame  # index task: verdict (a class or a side), label (the choice to show), and the engine's columns
    workers: pd.DataFrame
    weights: pd.DataFrame
    converged: bool
    probabilities: pd.DataFrame = field(default_factory=pd.DataFrame)
    items: pd.DataFrame = field(default_factory=pd.DataFrame)
    pairs: pd.DataFrame = field(default_factory=pd.DataFrame)


def fit_labels(question: Question, policy: QuestionPolicy, answers: pd.DataFrame) -> Fit:
    """`answers` are the question's votes and gold."""
    votes, gold = answers[~answers["gold"]], answers[answers["gold"]]
    known = classes(question, policy) or sorted(answers["value"].unique())
    frame = votes[["task", "worker"]].assign(label=pd.Categorical(votes["value"], categories=known))
    try:
        result = labels.infer_labels(frame, policy.engine or "hard-easy", gold.set_index("task")["value"])
    except ValueError as error:
        raise UserError(f"Question {question.name!r}: {error}") from error
    tasks = result.tasks.astype({"label": object})
    return Fit(
        tasks.assign(verdict=tasks["label"]), result.workers, result.weights, result.converged, result.probabilities
    )


def fit_comparisons(question: Question, policy: QuestionPolicy, answers: pd.DataFrame, layout: Layout) -> Fit:
    frame = answers[["task", "worker"]].join(layout.sides, on="task")
    frame["side"] = answers["value"].where(answers["value"] != "tie")
    votes, gold = frame[~answers["gold"]], frame[answers["gold"]].drop(columns="worker")
    try:
        result = pairs.infer_ranking(votes, policy.engine or "cgem", gold if len(gold) else None, layout.per_task)
    except ValueError as error:
        raise UserError(f"Question {question.name!r}: {error}") from error
    tasks = result.tasks.rename(columns={"side": "verdict"}).astype({"verdict": object})
    tasks["label"] = _choices_for(tasks["verdict"], policy, answers) if policy.sides else tasks["verdict"]
    if not layout.ranked:
        return Fit(tasks, result.workers, result.weights, result.converged)
    return Fit(
        tasks.join(_ranks(layout.sides, result.items)),
        result.workers,
        result.weights,
        result.converged,
        items=result.items,
        pairs=result.pairs,
    )


def _choices_for(verdicts: pd.Series, policy: QuestionPolicy, answers: pd.DataFrame) -> pd.Series:
    """Several choices may mean one side. Show the expert's, else the one that most of the task's voters used."""
    agreeing = answers[answers["value"] == answers["task"].map(verdicts)]
    counts = agreeing.groupby(["task", "answer"], as_index=False, sort=False).agg(
        gold=("gold", "any"), votes=("gold", "size")
    )
    favourite = counts.sort_values(["gold", "votes", "answer"]).drop_duplicates("task", keep="last")
    first_choice = {side: choice for choice, side in reversed(policy.sides.items())}
    chosen = favourite.set_index("task")["answer"].astype(object).reindex(verdicts.index)
    return chosen.where(chosen.notna(), verdicts.map(first_choice))


def _ranks(sides: pd.DataFrame, items: pd.DataFrame) -> pd.DataFrame:
    """For each task, both items' ranks and the size of the group that they are ranked in."""
    table = items.rename_axis("item").reset_index().astype({"item": object, "group": object})
    table["size"] = table.groupby("group", sort=False)["rank"].transform("size")
    by = ["group"] if "group" in sides else []
    found = {
        side: sides.merge(table, how="left", left_on=[*by, side], right_on=[*by, "item"]) for side in ("left", "right")
    }
    columns = {
        "group": found["left"]["group"],
        "left_rank": found["left"]["rank"].astype("Int64"),
        "right_rank": found["right"]["rank"].astype("Int64"),
        "ranked_items": found["left"]["size"].astype("Int64"),
    }
    return pd.DataFrame(columns).set_axis(sides.index)
