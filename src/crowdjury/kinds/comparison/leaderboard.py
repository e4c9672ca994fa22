"""Rank models by their answers to many prompts. `engines/leaderboard` has the maths.

C-GEM still gives each task's verdict, and says whose votes to trust. Its ranking is replaced, because it takes the
tasks for independent, and those that show one answer are not.
"""

from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.special import expit, ndtr, ndtri

from crowdjury.engines.intervals import mean_interval
from crowdjury.engines.leaderboard.judges import forecasts
from crowdjury.engines.leaderboard.regression import SHARED_BY_VOTES, Scores, Tasks, length_lead, regress, task_weights
from crowdjury.engines.leaderboard.stopping import votes_needed
from crowdjury.engines.leaks import FAILED, MISDATED, are_fair, are_trusted
from crowdjury.engines.pairs import RankingResult
from crowdjury.engines.pairs.cgem import NEARLY_CERTAIN
from crowdjury.engines.pairs.crowd_check import CrowdCheck
from crowdjury.engines.pairs.ranks import rank_intervals, ranks
from crowdjury.kinds.comparison.about_answers import describe
from crowdjury.kinds.comparison.layout import Layout
from crowdjury.kinds.comparison.leaderboard_words import in_words
from crowdjury.kinds.engine import Votes
from crowdjury.model.fields import item_name
from crowdjury.model.judgement import Z_90
from crowdjury.model.leaderboard import CategoryScore, Estimate, Leaderboard, Reversal, Sway
from crowdjury.model.policy import QuestionPolicy

MOST_MODELS = 200  # every two of them get a row
MOST_CATEGORIES = 12  # the largest
FULLY_TRUSTED = 0.7  # an annotator whose votes weigh this share of the usual counts in full
PLAIN_RANKING = (4, 8)  # the scores' squares over their errors': chance may give the first, and hardly the second
FALSE_REVERSALS = 0.05  # the chance of pointing out any where there is none
_FOR_LEFT = {"left": 1.0, "tie": 0.5, "right": 0.0}


def is_leaderboard(policy: QuestionPolicy, layout: Layout) -> bool:
    """Whether tasks name a few models, which come back from task to task."""
    if not (layout.per_task and policy.left_item):
        return False
    sides = layout.sides[layout.sides["left"] != layout.sides["right"]].reindex(columns=["group", "left", "right"])
    shown = pd.DataFrame({"group": np.tile(sides["group"], 2), "item": np.r_[sides["left"], sides["right"]]})
    return len(shown.drop_duplicates()) <= MOST_MODELS and bool(shown.duplicated().any())


def as_leaderboard(votes: Votes, layout: Layout, result: RankingResult) -> tuple[RankingResult, Leaderboard | None]:
    """The result with the leaderboard's `items` and `pairs`, and what else the leaderboard shows."""
    # A model that only a judge has compared gets no place.
    items = (result.without_models or result).items[["group"]]
    sides, left, right = _numbered(layout.sides, items)
    about = describe(votes.question, votes.policy, votes.data, sides.index)
    answers = _with_shares(votes.answers, sides.index)
    if answers.empty:
        return result, None
    longer = length_lead(about["left_length"].to_numpy(), about["right_length"].to_numpy())
    size, group = len(items), pd.factorize(items["group"], use_na_sentinel=False)[0]
    cast, nothing = answers[~answers["gold"]], np.zeros(len(sides))
    tasks = Tasks(left, right, about["prompt"].to_numpy(), nothing, nothing, longer)
    alike = regress(_tallied(tasks, answers, np.ones(len(cast))), size)
    tasks = _tallied(tasks, answers, _trust(cast, (result.without_models or result).weights, alike, group))

    said = _with_shares(votes.models, sides.index)
    used = said[_is_usable(said, votes, result)] if len(said) else said
    judged = used["share"].groupby(used["row"]).mean().reindex(range(len(sides))).to_numpy()
    hints = forecasts(tasks, size, judged) if len(used) else None
    scores = _with_crowd_doubt(regress(tasks, size, forecasts=hints), result.crowd)
    sd = scores.sd(group)
    low, high = rank_intervals(scores.score, sd, group)
    items = items.assign(rank=ranks(scores.score, group), rank_low=low, rank_high=high, score=scores.score, score_sd=sd)
    controlled = None
    if longer.any():
        controlled = _with_crowd_doubt(regress(tasks, size, True, hints), result.crowd)
        items["controlled_rank"], items["controlled_score"] = ranks(controlled.score, group), controlled.score
        items["controlled_score_sd"] = controlled.sd(group)
    else:
        items[["controlled_rank", "controlled_score", "controlled_score_sd"]] = np.nan
    if len(used):
        alone = regress(tasks, size).score
        items["rank_without_models"], items["score_without_models"] = ranks(alone, group).astype(float), alone

    pairs = _pairs(items, group, scores, tasks[cast["row"].to_numpy()], cast["share"].to_numpy(), result)
    sways = [_sway(None, cast, tasks, size)]
    sways += [
        replace(_sway(str(name), own, tasks, size), used=name in set(used["model"]))
        for name, own in said.groupby("model", sort=False, observed=True)
    ]
    categories, reversals = _by_category(about["category"], tasks, judged, items, group, result.crowd)
    board = Leaderboard(
        votes.question.name, len(np.unique(tasks.prompt[tasks.weight > 0])), tuple(sways), categories, reversals, ()
    )
    board = replace(board, words=tuple(in_words(board, items, pairs, scores, controlled)))
    return replace(result, items=items.iloc[np.lexsort((items["rank"], group))], pairs=pairs), board


def _numbered(sides: pd.DataFrame, items: pd.DataFrame) -> tuple[pd.DataFrame, np.ndarray, np.ndarray]:
    """The tasks that compare two ranked models of one group, and the rows of `items` that they show."""
    groups = items["group"].tolist()
    named = groups if "group" in sides else [None] * len(items)
    row = {key: at for at, key in enumerate(zip(named, items.index.tolist(), strict=True))}
    within = sides["group"].tolist() if "group" in sides else [None] * len(sides)
    left, right = (
        np.array([row.get(key, -1) for key in zip(within, sides[side].tolist(), strict=True)], int)
        for side in ("left", "right")
    )
    code = pd.factorize(items["group"], use_na_sentinel=False)[0]
    kept = (left >= 0) & (right >= 0) & (left != right) & (code[left] == code[right])
    return sides[kept], left[kept], right[kept]


def _with_shares(answers: pd.DataFrame, tasks: pd.Index) -> pd.DataFrame:
    """Those on these tasks, with their task's `row`, and their `share` for its left model."""
    rows = tasks.get_indexer(pd.Index(answers["task"], dtype=object))
    answers = answers.assign(row=rows, share=answers["value"].astype(object).map(_FOR_LEFT).astype(float))
    return answers[(rows >= 0) & answers["share"].notna()]


def _trust(cast: pd.DataFrame, weights: pd.DataFrame, alike: Scores, group: np.ndarray) -> np.ndarray:
    """What each vote counts for: 1, unless C-GEM finds that its annotator answers at random or backwards.

    Where a task has one vote, C-GEM can judge it only by the ranking. Among equal models it would then favour whoever
    agrees with the noise, and so make the noise look real. So we heed it as far as the annotator shares tasks with
    others, or the ranking is plain even with everybody counted `alike`.
    """
    keys, worker = ["task", "worker"], pd.factorize(cast["worker"])[0]
    weight = cast[keys].astype(object).merge(weights.astype(dict.fromkeys(keys, object)), "left", keys)["weight"]
    own = weight.where(cast["share"].to_numpy() != 0.5).groupby(worker).transform("mean")
    trust = (own / (FULLY_TRUSTED * own.abs().mean())).fillna(1).clip(-1, 1).to_numpy()
    shared = cast["row"].duplicated(keep=False).groupby(worker).transform("mean").to_numpy(float)
    plain = np.interp((alike.score**2).sum() / (alike.sd(group) ** 2).sum(), PLAIN_RANKING, [0, 1])
    return 1 - np.maximum(shared, plain) * (1 - trust)


def _tallied(tasks: Tasks, answers: pd.DataFrame, trust: np.ndarray) -> Tasks:
    """With each task's share for the left, and its weight. An expert's answer stands for any number of votes."""
    cast, gold, size = answers[~answers["gold"]], answers[answers["gold"]], len(tasks.left)
    count = np.bincount(cast["row"], np.abs(trust), size)
    share = 0.5 + np.bincount(cast["row"], trust * (cast["share"] - 0.5), size) / np.maximum(count, 1e-12)
    weight, decided = task_weights(count), gold["share"].groupby(gold["row"]).mean()
    share[decided.index], weight[decided.index] = decided, 1 / SHARED_BY_VOTES
    return replace(tasks, share=share, weight=weight)


def _is_usable(said: pd.DataFrame, votes: Votes, result: RankingResult) -> pd.Series:
    """Which of the judges' answers cannot have come from the votes. One that repeats the votes gives none."""
    check = said["model"].map(result.models["leak_check"]).astype(object).fillna(said["check"])
    if "fair" not in said:
        cast = votes.answers[["task"]] if votes.time is None else votes.answers[["task"]].assign(time=votes.time)
        said = said.assign(fair=are_fair(said, cast))
    before_votes = said["fair"] & said["task"].isin(votes.answers["task"])
    copies = check.isin([FAILED, MISDATED]) & ~(before_votes & (check == FAILED))
    return are_trusted(said.assign(check=check)) & ~copies


def _with_crowd_doubt(scores: Scores, crowd: CrowdCheck | None) -> Scores:
    """If the whole crowd may only be clicking one side, no gap is known to better than its own size."""
    if not crowd or crowd.doubt != "side":
        return scores
    return replace(scores, gap_variance=scores.gap_variance + (1 - crowd.trust) * 4 * scores.gap**2)


def _pairs(
    items: pd.DataFrame, group: np.ndarray, scores: Scores, voted: Tasks, share: np.ndarray, result: RankingResult
) -> pd.DataFrame:
    """A row for each two models of a group, whether they have met or not. `voted` and `share` are of each vote."""
    order = np.lexsort((items["rank"], group))
    high, low = (order[each] for each in np.triu_indices(len(order), 1))
    high, low = high[group[high] == group[low]], low[group[high] == group[low]]
    gap, variance = scores.gap[high, low], scores.gap_variance[high, low]
    met, lead = np.zeros((2, len(items), len(items)))
    np.add.at(met, (voted.left, voted.right), 1)
    np.add.at(lead, (voted.left, voted.right), share - 0.5)
    groups, names = items["group"].to_numpy(object), items.index.to_numpy(object)
    earlier = {
        frozenset(((within, one), (within, other))): rest
        for within, one, other, *rest in result.pairs[["group", "higher", "lower", "difficulty", "hard"]].to_numpy(
            object
        )
    }
    keys = (frozenset(((groups[a], names[a]), (groups[a], names[b]))) for a, b in zip(high, low, strict=True))
    difficulty, hard = np.array([earlier.get(key, [np.nan, None]) for key in keys], object).reshape(-1, 2).T
    columns = {
        "group": items["group"].array.take(high),
        "winner": items.index.array.take(high),
        "loser": items.index.array.take(low),
        "confidence": np.minimum(ndtr(gap / np.sqrt(variance)), NEARLY_CERTAIN),
        "difficulty": difficulty.astype(float),
        "hard": pd.array(hard, "boolean"),
        "votes": (met + met.T)[high, low].astype(int),
        "overturned": pd.array((lead - lead.T)[high, low] < 0, "boolean"),
        "higher": items.index.array.take(high),
        "lower": items.index.array.take(low),
        "task": pd.Series([None] * len(high), dtype=object),
        "win_rate": expit(gap),
        "win_rate_low": expit(gap - Z_90 * np.sqrt(variance)),
        "win_rate_high": expit(gap + Z_90 * np.sqrt(variance)),
        "votes_needed": votes_needed(gap, variance),
        "gap": gap,
        "gap_sd": np.sqrt(variance),
    }
    return pd.DataFrame(columns)


def _sway(judge: str | None, answers: pd.DataFrame, tasks: Tasks, size: int) -> Sway:
    rows, share = answers["row"].to_numpy(), answers["share"].to_numpy()
    longer, sided = tasks.longer[rows], share != 0.5

    def how_often(happens: np.ndarray, among: np.ndarray) -> Estimate | None:
        return Estimate(*mean_interval(1.0 * happens[among], tasks.prompt[rows[among]], 0, 1)) if among.any() else None

    twice = None
    if longer.any():
        count = np.bincount(rows, minlength=len(tasks.left))
        mean = np.bincount(rows, share, len(count)) / np.maximum(count, 1)
        weight = task_weights(count) * tasks.has_lengths if judge else task_weights(count)
        found = regress(replace(tasks, share=mean, weight=weight), size, equal_lengths=True)
        slopes = found.slope + Z_90 * np.sqrt(found.slope_variance) * np.array([0, -1, 1])
        twice = Estimate(*expit(slopes * length_lead(np.array(2), np.array(1))).tolist())
    mirrored = answers["mirrored"].to_numpy(bool) if "mirrored" in answers else False
    longer_wins = how_often((share > 0.5) == (longer > 0), sided & (longer != 0))
    return Sway(judge, len(rows), longer_wins, twice, how_often((share > 0.5) != mirrored, sided))


def _by_category(
    category: pd.Series,
    tasks: Tasks,
    judged: np.ndarray,
    items: pd.DataFrame,
    group: np.ndarray,
    crowd: CrowdCheck | None,
) -> tuple[tuple[CategoryScore, ...], tuple[Reversal, ...]]:
    """A fit for each category. A reversal must stand out among all that chance could have brought."""
    prompts = pd.Series(tasks.prompt, category.index)[tasks.weight > 0].groupby(category).nunique()
    prompts = prompts.sort_values(ascending=False, kind="stable")[: MOST_CATEGORIES if len(prompts) > 1 else 0]
    names, groups = items.index.tolist(), [item_name(each) for each in items["group"].tolist()]
    below = (group[:, None] == group) & (items["rank"].to_numpy()[:, None] > items["rank"].to_numpy())
    enough = -ndtri(FALSE_REVERSALS / max(len(prompts) * below.sum(), 1))
    scores, reversals = [], []
    for name, count in prompts.items():
        own = (category == name).to_numpy()
        hints = None if np.isnan(judged[own]).all() else forecasts(tasks[own], len(items), judged[own])
        found = _with_crowd_doubt(regress(tasks[own], len(items), forecasts=hints), crowd)
        seen = np.isin(np.arange(len(items)), np.r_[tasks.left, tasks.right][np.tile(own & (tasks.weight > 0), 2)])
        within = np.where(seen, group, group.max() + 1)
        rank, sd = ranks(found.score, within).tolist(), found.sd(within).tolist()
        scores += [
            CategoryScore(str(name), count, groups[at], names[at], rank[at], float(found.score[at]), sd[at])
            for at in np.lexsort((rank, group))
            if seen[at]
        ]
        reversals += [
            Reversal(str(name), groups[a], names[a], names[b], float(expit(found.gap[a, b])))
            for a, b in np.argwhere(below & (found.gap > enough * np.sqrt(found.gap_variance)))
        ]
    return tuple(scores), tuple(sorted(reversals, key=lambda each: -each.win_rate))
