"""Run the right engine on one question's votes, and give both kinds of result one shape."""

from dataclasses import dataclass, field, replace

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


def fit_comparisons(
    question: Question, policy: QuestionPolicy, answers: pd.DataFrame, layout: Layout, repeats_count: bool = False
) -> Fit:
    frame = answers[["task", "worker"]].join(layout.sides, on="task")
    frame["side"] = answers["value"].where(answers["value"] != "tie")
    mirrored = "mirrored" in answers and answers["mirrored"].any()
    if mirrored:  # the engine learns side bias from what each annotator saw
        seen = frame.rename(columns={"left": "right", "right": "left"})
        seen["side"] = frame["side"].map({"left": "right", "right": "left"})
        frame = pd.concat([frame[~answers["mirrored"]], seen[answers["mirrored"]]]).loc[frame.index]
    engine = policy.engine or "cgem"
    try:
        if repeats_count:
            result = _rank_every_row(frame, answers["gold"], engine)
        else:
            result = _rank(frame, answers["gold"], engine, layout.per_task)
    except ValueError as error:
        raise UserError(f"Question {question.name!r}: {error}") from error
    tasks = result.tasks.rename(columns={"side": "verdict"}).astype({"verdict": object})
    if mirrored:  # the engine's side is the one that most annotators saw
        sides = layout.sides.reindex(tasks.index)
        named = (tasks["verdict"] != "tie") & (sides["left"] != sides["right"])
        tasks.loc[named, "verdict"] = (tasks["winner"] == sides["left"]).map({True: "left", False: "right"})
        answers = answers[~answers["mirrored"]]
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


def _rank(frame: pd.DataFrame, is_gold: pd.Series, engine: str, per_task: bool) -> pairs.RankingResult:
    gold = frame[is_gold].drop(columns="worker") if is_gold.any() else None
    return pairs.infer_ranking(frame[~is_gold], engine, gold, per_task)


def _rank_every_row(frame: pd.DataFrame, is_gold: pd.Series, engine: str) -> pairs.RankingResult:
    """An engine takes one vote a worker on a task, so repeats go to copies of it, which share its verdict."""
    codes, ids = pd.factorize(frame["task"])
    repeat = frame.groupby([codes, frame["worker"], is_gold], sort=False).cumcount()
    result = _rank(frame.assign(task=codes + repeat * len(ids)), is_gold, engine, per_task=False)
    tasks = result.tasks.reindex(range(len(ids))).set_axis(ids)
    tasks["votes"] = frame.loc[~is_gold, "task"].value_counts().reindex(ids, fill_value=0)
    weights = result.weights.assign(task=ids[result.weights["task"].to_numpy(int) % max(len(ids), 1)])
    weights = weights.groupby(["task", "worker"], as_index=False, sort=False)["weight"].mean()
    return replace(result, tasks=tasks, weights=weights)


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
