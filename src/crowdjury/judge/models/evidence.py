"""Which of the models' answers are evidence, and what they let a task do."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from hashlib import sha256

import numpy as np
import pandas as pd

from crowdjury import kinds
from crowdjury.engines.leaks import UNCLEAR, are_trusted
from crowdjury.judge.context import Earlier
from crowdjury.judge.models.weighing import only_confirms
from crowdjury.judge.people import find_people
from crowdjury.kinds.engine import Verdicts, Votes
from crowdjury.model.ballots import BY_MODEL, MISFIT, MODEL_TYPES, Ballots
from crowdjury.model.judgement import MODEL_ANSWER_COLUMNS
from crowdjury.model.parameters import Parameters
from crowdjury.model.policy import Policy
from crowdjury.model.questions import Question
from crowdjury.model.statuses import SETTLED
from crowdjury.model.tasks import Id

MOST_MODELS = 20  # a backend that retrains after every vote leaves a new version each time
TRUSTED = 0.25  # the log-odds that the models must add to a verdict, to confirm it
MEASURED_SHARE = 0.2  # of the tasks get two votes whatever the models say

_VERDICT = ["verdict", "label", "confidence", "difficulty", "hard", "winner", "side"]


def is_measured(tasks: Sequence[Id]) -> np.ndarray:
    """Which tasks are in the random share. It depends on the id alone, so it is the same in every run."""
    return np.array([sha256(str(task).encode()).digest()[0] < 256 * MEASURED_SHARE for task in tasks], bool)


def sort_models(ballots: Ballots, policy: Policy, answers: pd.DataFrame) -> pd.DataFrame:
    """Every model's last answer to each task and question, with its `value`, a `reason` if it is none, and `used`."""
    given = ballots.models[ballots.models["task"].isin(ballots.data)]
    posing = answers[answers["reason"] == BY_MODEL]
    names = _names(ballots, posing["worker"].unique().tolist())
    tables = [posing.assign(model=posing["worker"].map(names), score=np.nan, reason="")] if len(posing) else []
    for question in ballots.form.questions:
        if len(own := given[given["question"] == question.name]):
            readable = own["answer"].notna()
            read = own[readable].assign(value=own["answer"][readable], reason="")
            tables += [kinds.of(question).codec.interpret(question, policy.question(question.name), read)]
            tables += [own[~readable].assign(reason=MISFIT)]
    types = MODEL_TYPES | dict.fromkeys(["chances", "value", "reason"], object)
    models = pd.concat([each.reindex(columns=list(types)).astype(types) for each in tables or [given[:0]]])
    models = models.drop_duplicates(["task", "question", "model"], keep="last", ignore_index=True)
    if policy.models is None:
        return models.assign(used=True)
    wanted = {name.strip().casefold() for name in policy.models}
    chosen = [name for name in models["model"].unique() if name.casefold() in wanted]
    chosen += [names[worker] for worker in find_people(ballots, policy.models) if worker in names]
    return models.assign(used=models["model"].isin(chosen))


def usable(models: pd.DataFrame) -> pd.DataFrame:
    """The answers that fit their question, of at most MOST_MODELS: those in use first, and then the busiest."""
    models = models[models["reason"] == ""]
    sizes = models.groupby("model")["used"].agg(["any", "size"])
    kept = sizes.sort_values(["any", "size"], ascending=False, kind="stable").index[:MOST_MODELS]
    return models[models["model"].isin(kept)]


def weighable(models: pd.DataFrame, answers: pd.DataFrame) -> pd.DataFrame:
    """What the engines may weigh.

    A vote that was pre-filled already carries a model's answer. Models err together, so none is evidence on that task.
    """
    anchored = answers.loc[answers["prefilled"] & (answers["reason"] == ""), "task"]
    return models[models["used"] & ~models["task"].isin(anchored)]


def model_answers(scored: pd.DataFrame, weighed: pd.DataFrame) -> pd.DataFrame:
    """`Judgement.model_answers`."""
    reasons = {
        "the policy does not use this model": ~scored["used"].astype(bool),
        "a vote on this task was pre-filled": ~scored.index.isin(weighed.index),
        "it may have seen the votes": ~are_trusted(scored),
    }
    left_out = np.select(list(reasons.values()), np.array(list(reasons), object), "")
    return scored.assign(left_out=left_out)[MODEL_ANSWER_COLUMNS].reset_index(drop=True)


def without_model_verdicts(verdicts: Verdicts, votes: Votes, policy: Policy) -> Verdicts:
    """A task that nobody has answered keeps a verdict only if the policy lets that verdict settle it."""
    if votes.models.empty:
        return verdicts
    tasks, gold = verdicts.tasks, votes.answers.loc[votes.answers["gold"], "task"]
    alone = tasks["verdict"].notna() & (tasks["votes"] == 0) & ~tasks.index.isin(gold)
    if policy.settle_on_models:
        alone &= (tasks["confidence"] < policy.settles_at) | is_measured(tasks.index.tolist())
    blanked = {name: tasks[name].mask(alone) for name in _VERDICT if name in tasks}
    chances = None if verdicts.probabilities is None else verdicts.probabilities.drop(tasks.index[alone])
    return replace(verdicts, tasks=tasks.assign(**blanked), probabilities=chances)


def backing(
    tasks: pd.DataFrame,
    answers: pd.DataFrame,
    evidence: pd.DataFrame,
    parameters: Mapping[Question, Parameters],
    policy: Policy,
    earlier: Mapping[tuple[Id, str], Earlier],
) -> pd.DataFrame:
    """`least` and `model_labelled`, for each row of `tasks`."""
    least, by_models = np.full(len(tasks), policy.min_votes), np.zeros(len(tasks), bool)
    cast = answers[(answers["reason"] == "") & ~answers["gold"]]
    for question, learnt in parameters.items():
        by_model = learnt.model_weights
        name, weighed = question.name, any(weight > 0 for weight in by_model.values())
        said = evidence[evidence["question"] == name]
        unclear = said.loc[~are_trusted(said) & (said["check"] == UNCLEAR), "task"]
        if np.isnan([*by_model.values()]).all() or not (weighed or len(unclear)):
            continue
        rows = np.flatnonzero(tasks["question"] == name)
        own, said = tasks.iloc[rows], said[are_trusted(said)]
        ids, unit, voted = own["task"].tolist(), own["unit"].to_numpy(int), own["votes"].to_numpy() > 0

        at, agrees = _beside_verdicts(question, own, cast[cast["question"] == name])
        # A mean or a merged answer is people's too, even if it is far from each vote.
        chosen = voted & (only_confirms(learnt) | (np.bincount(unit[at], agrees, len(own))[unit] > 0))
        at, agrees = _beside_verdicts(question, own, said)
        weight = said["model"].map(by_model).to_numpy(float, na_value=0)
        heard, support = (np.bincount(at, each, len(own)) for each in (weight, np.where(agrees, weight, -weight)))
        # In a ranking, the models' answers to other pairs move a verdict too.
        swayed = (heard > 0) | (weighed and not question.per_task)
        swayed |= own["task"].isin(unclear).to_numpy() & question.per_task
        by_models[rows] = swayed & own["verdict"].notna() & ~own["gold"] & ~chosen

        # Every vote moves the weights a little, which must not reopen what is settled.
        was_settled = [(last := earlier.get((task, name))) is not None and last.status == SETTLED for task in ids]
        enough = np.where(was_settled, TRUSTED / 2, TRUSTED)
        confirmed = np.where(voted, chosen & (support >= enough), heard >= enough)
        least[rows[confirmed]] = np.minimum(1 + is_measured(own["task"][confirmed].tolist()), policy.min_votes)
        least[rows[by_models[rows] & ~voted & (own["confidence"] >= policy.settles_at)]] = 0
    if tasks["doubt"].notna().any():  # a checked import gets a second vote only where that is worth its price
        imported = tasks["task"].isin(cast.loc[cast["imported"], "task"])
        least[(imported & tasks["doubt"].notna()).to_numpy()] = 1
    return pd.DataFrame({"least": least, "model_labelled": by_models}, tasks.index)


def model_warnings(models: pd.DataFrame, ballots: Ballots, policy: Policy) -> Iterator[str]:
    found = models["model"].unique().tolist()
    for name in policy.models or ():
        if name.strip().casefold() not in map(str.casefold, found) and not find_people(ballots, [name]):
            known = f"Those that did: {', '.join(found[:MOST_MODELS])}." if found else "No model did."
            yield f"models lists {name!r}, which answered nothing here. {known}"
    if len(found) > MOST_MODELS:
        yield f"Of {len(found):,} models, the {MOST_MODELS} busiest are read. To choose, list yours under models."
    for name, count in models.loc[models["reason"] == MISFIT, "model"].value_counts().head(3).items():
        yield f"Answers of the model {name} that do not fit the question, and are left out of its score: {count:,}."


def _beside_verdicts(question: Question, tasks: pd.DataFrame, answers: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
    """Each answer's row in `tasks`, and whether it agrees with the verdict there."""
    at = pd.Index(tasks["task"], dtype=object).get_indexer(pd.Index(answers["task"], dtype=object))
    verdicts, agrees = tasks["verdict"].to_numpy(object)[at], np.zeros(len(at), bool)
    known = pd.notna(verdicts)
    agrees[known] = kinds.of(question).agree(question, answers["value"][known], verdicts[known])
    return at, agrees


def _names(ballots: Ballots, workers: Sequence[Id]) -> dict[Id, str]:
    """What to call the annotators who are models: by their names, unless two share one."""
    names = {worker: str(ballots.names.get(worker) or worker) for worker in workers}
    return names if len(set(names.values())) == len(names) else {worker: str(worker) for worker in workers}
