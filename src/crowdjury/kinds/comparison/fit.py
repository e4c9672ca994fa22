"""Run a ranking engine on one question's votes."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from crowdjury.engines import pairs
from crowdjury.engines.memory import Memory, NotLearnt
from crowdjury.kinds.comparison.layout import Layout, remembered_layout
from crowdjury.kinds.engine import Votes
from crowdjury.kinds.remembering import Fit
from crowdjury.model.policy import QuestionPolicy
from crowdjury.model.questions import Question

NO_ITEM = "task lacks an item field"
FEWEST_VOTES = 30  # with fewer, any crowd may look like coin tosses
_RANKS = ["left_rank", "right_rank", "ranked_items"]


def fit_comparisons(
    question: Question, policy: QuestionPolicy, answers: pd.DataFrame, ballots: Votes, memory: Memory
) -> Fit:
    layout = remembered_layout(question, policy, ballots.data, memory)
    placed = answers["task"].isin(layout.sides.index)
    lost, answers = answers.index[~placed], answers[placed]
    frame = answers[["task", "worker"]].join(layout.sides, on="task")
    frame["side"] = answers["value"].where(answers["value"] != "tie")
    if mirrored := answers["mirrored"].any():  # the engine learns side bias from what each annotator saw
        seen = frame.rename(columns={"left": "right", "right": "left"})
        seen["side"] = frame["side"].map({"left": "right", "right": "left"})
        frame = pd.concat([frame[~answers["mirrored"]], seen[answers["mirrored"]]]).loc[frame.index]
    if (answers["stamp"] != "").any():
        frame["time"] = answers["stamp"]
    # A full fit has nothing to weigh models by until somebody votes.
    models = (
        _models(ballots.models, layout, answers)
        if len(ballots.models) and (len(answers) or not memory.learning)
        else None
    )
    if ballots.repeats_count:
        memory.refuse("every row of the table counts as a vote")
        result = _rank_every_row(frame, answers["gold"], policy.engine or "cgem", models)
    else:
        result = _rank(
            frame,
            answers["gold"],
            policy.engine or "cgem",
            layout.per_task,
            models,
            memory=memory,
            every_task=layout.sides,
        )
    result = _beside_people_alone(result)

    tasks = result.tasks.rename(columns={"side": "verdict"}).astype({"verdict": object})
    if mirrored:  # the engine's side is the one that most annotators saw
        sides = layout.sides.reindex(tasks.index)
        named = (tasks["verdict"] != "tie") & (sides["left"] != sides["right"])
        tasks.loc[named, "verdict"] = (tasks["winner"] == sides["left"]).map({True: "left", False: "right"})
        answers = answers[~answers["mirrored"]]
    tasks["label"] = _choices_for(tasks["verdict"], policy, answers) if policy.sides else tasks["verdict"]
    tasks = tasks.assign(side=tasks["verdict"]).reindex(pd.Index(list(ballots.data), dtype=object))
    if layout.ranked or question.left:
        tasks = tasks.join(layout.sides[["left", "right"]])
    else:
        tasks["winner"] = None  # the items are unknown, so only the side can be named
    if layout.ranked:
        tasks = tasks.join(_remembered_ranks(layout.sides, result.items, memory))
    if not layout.per_task:
        tasks[["unit", "mirrored"]] = _units(layout, tasks.index)
    return Fit(
        replace(question, per_task=layout.per_task, ranked=layout.ranked),
        tasks,
        result.workers,
        result.weights,
        result.converged,
        ranking=result.items if layout.ranked else pd.DataFrame(),
        pairs=result.pairs if layout.ranked else pd.DataFrame(),
        set_aside={NO_ITEM: lost},
        notes=(*layout.notes, *_crowd_notes(question, result)),
        model_weights=result.models["weight"].astype(float),
        model_checks=result.models["leak_check"].dropna().to_dict(),
        copiers=result.copiers,
        changes=result.changes,
    )


def _models(models: pd.DataFrame, layout: Layout, answers: pd.DataFrame) -> pd.DataFrame | None:
    """As the engine takes them. Where tasks share a verdict, a pre-filled vote on one of them anchors them all."""
    models = models[models["task"].isin(layout.sides.index)]
    if not layout.per_task and answers["prefilled"].any():
        unit = _units(layout, layout.sides.index)["unit"]
        models = models[~models["task"].map(unit).isin(answers.loc[answers["prefilled"], "task"].map(unit))]
    frame = models[["task", "model", "score", "fair", "check"]].assign(time=models["stamp"])
    frame = frame.join(layout.sides, on="task")
    return frame.assign(side=models["value"].where(models["value"] != "tie")) if len(frame) else None


def _beside_people_alone(result: pairs.RankingResult) -> pairs.RankingResult:
    """Give each item its place without the models too, and drop the pairs that only models compared."""
    if result.without_models is None or not (result.models["weight"] > 0).any():
        return result
    alone = result.without_models
    keys = ["item", "group"] if result.items.index.has_duplicates else ["item"]
    places = alone.items.reset_index().astype(dict.fromkeys(keys, object))[[*keys, "rank", "score"]]
    found = result.items.reset_index().astype(dict.fromkeys(keys, object))[keys].merge(places, "left", keys)
    items = result.items.assign(
        rank_without_models=found["rank"].to_numpy(float), score_without_models=found["score"].to_numpy(float)
    )
    edges = result.pairs
    return replace(result, items=items, pairs=edges[(edges["votes"] > 0) | (edges["confidence"] == 1)])


def _crowd_notes(question: Question, result: pairs.RankingResult) -> Iterator[str]:
    if not (crowd := result.crowd) or not crowd.doubt or result.workers["votes"].sum() < FEWEST_VOTES:
        return
    side, share = ("left", crowd.left_share) if crowd.left_share > 0.5 else ("right", 1 - crowd.left_share)
    seen = (
        f"{share:.0%} of the votes chose the {side}, and nothing shows that people read the items. Shuffle the sides"
        if crowd.doubt == "side"
        else "the votes look like coin tosses. Check the instructions"
    )
    yield (
        f"On {question.name!r}, {seen}, and have an expert review some tasks. "
        f"Until then no verdict is over {crowd.max_confidence:.0%} sure."
    )


def _units(layout: Layout, tasks: pd.Index) -> pd.DataFrame:
    """Tasks that show one pair are one unit, with the sides of the first of them."""
    sides = layout.sides.reindex(index=tasks, columns=["group", "left", "right"]).to_numpy(object, na_value="")
    placed, first = tasks.isin(layout.sides.index), dict[object, int]()
    keys = ((group, frozenset(pair)) if placed[at] else at for at, (group, *pair) in enumerate(sides.tolist()))
    unit = np.array([first.setdefault(key, at) for at, key in enumerate(keys)], int)
    return pd.DataFrame({"unit": unit, "mirrored": sides[:, 1] != sides[unit, 1]}, tasks)


def _rank(
    frame: pd.DataFrame,
    is_gold: pd.Series,
    engine: str,
    per_task: bool,
    models: pd.DataFrame | None,
    **remembering: Any,
) -> pairs.RankingResult:
    gold = frame[is_gold].drop(columns="worker") if is_gold.any() else None
    return pairs.infer_ranking(frame[~is_gold], engine, gold, per_task, models=models, **remembering)


def _rank_every_row(
    frame: pd.DataFrame, is_gold: pd.Series, engine: str, models: pd.DataFrame | None
) -> pairs.RankingResult:
    """An engine takes one vote a worker on a task, so repeats go to copies of it, which share its verdict."""
    codes, ids = pd.factorize(frame["task"])
    repeat = frame.groupby([codes, frame["worker"], is_gold], sort=False).cumcount()
    if models is not None:
        models = models.assign(task=ids.get_indexer(pd.Index(models["task"]))).query("task >= 0")
    result = _rank(frame.assign(task=codes + repeat * len(ids)), is_gold, engine, False, models)
    tasks = result.tasks.reindex(range(len(ids))).set_axis(ids)
    tasks["votes"] = frame.loc[~is_gold, "task"].value_counts().reindex(ids, fill_value=0)
    weights = result.weights.assign(task=ids[result.weights["task"].to_numpy(int) % max(len(ids), 1)])
    weights = weights.groupby(["task", "worker"], as_index=False, sort=False)["weight"].mean()
    shown = pd.Series([None if at is None else ids[at % len(ids)] for at in result.pairs["task"]], dtype=object)
    return replace(result, tasks=tasks, weights=weights, pairs=result.pairs.assign(task=shown))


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


def _remembered_ranks(sides: pd.DataFrame, items: pd.DataFrame, memory: Memory) -> pd.DataFrame:
    """`_ranks`. They move only in a full fit, and until then an item's first votes leave it without one."""
    if memory.learning:
        ranks = _ranks(sides, items)
        memory.by_task = ranks.astype(dict.fromkeys(_RANKS, float)).join(memory.by_task)
        return ranks
    if not sides.index.isin(memory.by_task.index).all():
        raise NotLearnt("a task is new since the last full fit")
    ranks = memory.by_task.reindex(sides.index, columns=["group", *_RANKS])
    # Without groups in the data they are numbered, and the numbers may have been stored as floats.
    group = ranks["group"] if "group" in sides else ranks["group"].astype("Int64")
    return ranks.astype(dict.fromkeys(_RANKS, "Int64")).assign(group=group.to_numpy(object, na_value=np.nan))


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
