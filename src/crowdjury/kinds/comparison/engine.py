"""Run a ranking engine on one question's votes."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from crowdjury.engines import pairs
from crowdjury.kinds.choices import classes
from crowdjury.kinds.comparison.earlier import earlier_sides, without_earlier
from crowdjury.kinds.comparison.layout import Layout, lay_out, lay_out_as_before
from crowdjury.kinds.comparison.leaderboard import as_leaderboard, is_leaderboard
from crowdjury.kinds.engine import Engine, Fit, Verdicts, Votes
from crowdjury.model.parameters import NeedsFullFit, Parameters
from crowdjury.model.policy import QuestionPolicy
from crowdjury.model.questions import Question

NO_ITEM = "task lacks an item field"
FEWEST_VOTES = 30  # with fewer, any crowd may look like coin tosses
_RANKS = ["left_rank", "right_rank", "ranked_items"]
# The answer that gives the left item, and the right one, each result.
_RESULTS = {"wins": ("left", "right"), "losses": ("right", "left"), "ties": ("tie", "tie")}


@dataclass(frozen=True)
class ComparisonParameters:
    """`Parameters.by_task` has the ranks of each task's items, and what the rest of the graph says of its pair."""

    ranking: pairs.RankingParameters
    ranked: bool  # as in `Layout`, and so is `prompt`
    prompt: tuple[str, ...]


class ComparisonEngine(Engine):
    names = pairs.ENGINES

    def fit(self, votes: Votes) -> Fit:
        both, votes = votes, votes.own
        layout, engine = lay_out(votes.question, votes.policy, votes.data), votes.policy.engine or "cgem"
        answers = votes.answers[votes.answers["task"].isin(layout.sides.index)]
        # There is nothing to weigh models by until somebody votes.
        seen, models = (
            _as_seen(answers, votes.time, layout),
            _models(votes.models, layout, answers) if len(answers) else None,
        )
        is_gold = answers["gold"]
        if both.earlier and len(answers):
            seen, is_gold, models = _with_earlier(both, layout, seen, is_gold, models)
        if votes.repeats_count:
            result, shared, context = _rank_every_row(seen, is_gold, engine, models), None, None
        else:
            cast, gold = _split_gold(seen, is_gold)
            fitted = pairs.fit(cast, engine, gold, layout.per_task, models)
            result, context = fitted.result, fitted.context
            shared = fitted.parameters and ComparisonParameters(fitted.parameters, layout.ranked, layout.prompt)
        result = without_earlier(result, both.earlier, "group" in layout.sides) if both.earlier else result
        result, board = _with_ranks_without_models(result), None
        if engine == "cgem" and is_leaderboard(votes.policy, layout) and len(answers):
            result, board = as_leaderboard(votes, layout, result)
        ranks = _ranks(layout.sides, result.items) if layout.ranked else pd.DataFrame()
        verdicts = _verdicts(votes, layout, result.tasks, result.weights, ranks)
        by_task = ranks.astype({name: float for name in _RANKS if name in ranks})
        parameters = Parameters(
            shared,
            by_task if context is None else by_task.join(context.by_task(layout.sides)),
            model_weights={str(name): float(each) for name, each in result.models["weight"].astype(float).items()},
            model_checks=result.models["leak_check"].dropna().to_dict(),
            whole_only=shared is None,
        )
        return Fit(
            parameters,
            result.workers,
            result.converged,
            ranking=_with_wins(result.items, verdicts.tasks, answers) if layout.ranked else pd.DataFrame(),
            pairs=result.pairs if layout.ranked else pd.DataFrame(),
            leaderboard=board,
            notes=(*layout.notes, *_crowd_notes(votes.question, result)),
            copiers=result.copiers,
            changes=result.changes,
            models=result.models,
            crowd=result.crowd,
            verdicts=verdicts,
        )

    def predict(self, parameters: Parameters, votes: Votes) -> Verdicts:
        if parameters.shared is None or votes.policy.engine not in (None, "cgem") or votes.repeats_count:
            raise NeedsFullFit("only cgem can judge a few tasks, and only after a full fit of some votes")
        shared, by_task = parameters.shared_as(ComparisonParameters), parameters.by_task
        layout = lay_out_as_before(
            votes.question, votes.policy, votes.data, shared.ranking.per_task, shared.ranked, shared.prompt
        )
        answers = votes.answers[votes.answers["task"].isin(layout.sides.index)]
        if not shared.ranking.has_ties and (answers["value"] == "tie").any():
            raise NeedsFullFit("this is the project's first tie")
        if layout.ranked and not layout.sides.index.isin(by_task.index).all():
            raise NeedsFullFit("a task is new since the last full fit")
        cast, gold = _split_gold(_as_seen(answers, votes.time, layout), answers["gold"])
        tasks, weights = pairs.predict(shared.ranking, by_task, cast, gold, _models(votes.models, layout, answers))
        ranks = _stored_ranks(layout.sides, by_task) if layout.ranked else pd.DataFrame()
        return _verdicts(votes, layout, tasks, weights, ranks)


def _as_seen(answers: pd.DataFrame, time: pd.Series | None, layout: Layout) -> pd.DataFrame:
    """The answers as the engine takes them: with the sides that each annotator saw, which show their side bias."""
    frame = answers[["task", "worker"]].join(layout.sides, on="task")
    frame["side"] = answers["value"].where(answers["value"] != "tie")
    if answers["mirrored"].any():
        turned = frame.rename(columns={"left": "right", "right": "left"})
        turned["side"] = frame["side"].map({"left": "right", "right": "left"})
        frame = pd.concat([frame[~answers["mirrored"]], turned[answers["mirrored"]]]).loc[frame.index]
    return frame if time is None else frame.assign(time=time[frame.index])


def _with_earlier(
    votes: Votes, layout: Layout, seen: pd.DataFrame, is_gold: pd.Series, models: pd.DataFrame | None
) -> tuple[pd.DataFrame, pd.Series, pd.DataFrame | None]:
    answers = votes.answers[votes.answers["task"].isin(votes.earlier)]
    layout = replace(layout, sides=earlier_sides(votes.earlier, layout))
    if models is not None:
        models = pd.concat([models, _models(votes.models, layout, answers)])
        models["earlier"] = models["task"].isin(votes.earlier)
    return pd.concat([seen, _as_seen(answers, None, layout)]), pd.concat([is_gold, answers["gold"]]), models


def _split_gold(frame: pd.DataFrame, is_gold: pd.Series) -> tuple[pd.DataFrame, pd.DataFrame | None]:
    return frame[~is_gold], frame[is_gold].drop(columns="worker") if is_gold.any() else None


def _verdicts(
    votes: Votes, layout: Layout, tasks: pd.DataFrame, weights: pd.DataFrame, ranks: pd.DataFrame
) -> Verdicts:
    """From the engine's tables of `tasks` and `weights`."""
    question, policy = votes.question, votes.policy
    is_placed = votes.answers["task"].isin(layout.sides.index)
    answers, tasks = votes.answers[is_placed], tasks.rename(columns={"side": "verdict"}).astype({"verdict": object})
    if answers["mirrored"].any():  # the engine's side is the one that most annotators saw
        sides = layout.sides.reindex(tasks.index)
        named = (tasks["verdict"] != "tie") & (sides["left"] != sides["right"])
        tasks.loc[named, "verdict"] = (tasks["winner"] == sides["left"]).map({True: "left", False: "right"})
        answers = answers[~answers["mirrored"]]
    tasks["label"] = _choices_for(tasks["verdict"], policy, answers) if policy.sides else tasks["verdict"]
    tasks = tasks.assign(side=tasks["verdict"]).reindex(pd.Index(list(votes.data), dtype=object))
    if layout.ranked or question.left:
        tasks = tasks.join(layout.sides[["left", "right"]])
    else:
        tasks["winner"] = None  # the items are unknown, so only the side can be named
    if layout.ranked:
        tasks = tasks.join(ranks)
    if not layout.per_task:
        tasks[["unit", "mirrored"]] = _units(layout, tasks.index)
    question = replace(question, classes=classes(question, policy), per_task=layout.per_task, ranked=layout.ranked)
    return Verdicts(question, tasks, weights, set_aside={NO_ITEM: votes.answers.index[~is_placed]})


def _models(models: pd.DataFrame, layout: Layout, answers: pd.DataFrame) -> pd.DataFrame | None:
    """As the engine takes them. Where tasks share a verdict, a pre-filled vote on one of them anchors them all."""
    if (models := models[models["task"].isin(layout.sides.index)]).empty:
        return None
    if not layout.per_task and answers["prefilled"].any():
        unit = _units(layout, layout.sides.index)["unit"]
        models = models[~models["task"].map(unit).isin(answers.loc[answers["prefilled"], "task"].map(unit))]
    frame = models.filter(["task", "model", "score", "fair", "check", "time", "stamp"])
    frame = frame.rename(columns={"stamp": "time"}).join(layout.sides, on="task")
    return frame.assign(side=models["value"].where(models["value"] != "tie")) if len(frame) else None


def _with_ranks_without_models(result: pairs.RankingResult) -> pairs.RankingResult:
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
    keys = zip(sides[:, 0], sides[:, 1:].min(axis=1), sides[:, 1:].max(axis=1), strict=True)
    unit = np.array([first.setdefault(key, at) if placed[at] else at for at, key in enumerate(keys)], int)
    return pd.DataFrame({"unit": unit, "mirrored": sides[:, 1] != sides[unit, 1]}, tasks)


def _rank_every_row(
    frame: pd.DataFrame, is_gold: pd.Series, engine: str, models: pd.DataFrame | None
) -> pairs.RankingResult:
    """An engine takes one vote a worker on a task, so repeats go to copies of it, which share its verdict."""
    codes, ids = pd.factorize(frame["task"])
    repeat = frame.groupby([codes, frame["worker"], is_gold], sort=False).cumcount()
    if models is not None:
        models = models.assign(task=ids.get_indexer(pd.Index(models["task"]))).query("task >= 0")
    cast, gold = _split_gold(frame.assign(task=codes + repeat * len(ids)), is_gold)
    result = pairs.infer_ranking(cast, engine, gold, models=models)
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


def _stored_ranks(sides: pd.DataFrame, by_task: pd.DataFrame) -> pd.DataFrame:
    """The last fit's `_ranks`. Until the next one, an item's first votes leave it without a rank."""
    ranks = by_task.reindex(sides.index, columns=["group", *_RANKS])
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


def _with_wins(items: pd.DataFrame, tasks: pd.DataFrame, answers: pd.DataFrame) -> pd.DataFrame:
    """Count the votes that each item won, lost and tied. An expert's answer is no vote."""
    if items.empty:
        return items
    votes, groups = answers[~answers["gold"]], items["group"].to_numpy(object, na_value=None).tolist()
    rows = {key: row for row, key in enumerate(zip(groups, items.index.tolist(), strict=True))}
    group, *shown = tasks[["group", "left", "right"]].to_numpy(object, na_value=None).T
    sides = np.array([[rows.get(key, -1) for key in zip(group, side, strict=True)] for side in shown], int).T
    sides, value = sides[tasks.index.get_indexer(votes["task"])], votes["value"].to_numpy(object)
    counted = (sides >= 0).all(axis=1) & (sides[:, 0] != sides[:, 1])
    counts = {
        name: np.bincount(sides[np.column_stack([counted & (value == each) for each in given])], minlength=len(rows))
        for name, given in _RESULTS.items()
    }
    return items.assign(**counts)
