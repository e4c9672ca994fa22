"""Weigh models' answers, for any kind. An engine judges people's votes, and this moves its verdicts.

One regression (`engines/models.py`) learns the weights, from how well the models foretell people's blind answers.

- If the engine gives each class a probability, models foretell the class. They can change a verdict.
- Otherwise there are two classes, "it holds" and "it does not", and a model chooses one by agreeing with an answer or
  not. They foretell whether a task's first vote holds against its second, or against gold. They then raise or lower a
  verdict's confidence, and never change it.

Where most tasks have one label, models also check those labels (`checking.py`).
"""

from dataclasses import dataclass, replace

import msgspec
import numpy as np
import pandas as pd

from crowdjury import kinds
from crowdjury.engines import models as maths
from crowdjury.engines.labels.result import likeliest
from crowdjury.engines.labels.votes import LabelVotes, encode
from crowdjury.engines.leaks import FAILED, MISDATED, PASSED, UNCLEAR, are_trusted, check_by_verdicts
from crowdjury.judge.models import checking
from crowdjury.kinds.engine import Fit, Verdicts, Votes
from crowdjury.model.parameters import Parameters
from crowdjury.model.questions import Question

HOLDS = [False, True]  # the two classes, where an engine has none
# A model's dates are doubted only if it copies more of the verdicts than this. Less may be a modest engine's doing.
COPIED_BEYOND_DATES = 0.7


@dataclass(frozen=True)
class Weights:
    """`Parameters.models`. It has one of the first two."""

    of_classes: maths.ModelParameters | None = None
    of_agreement: maths.ModelWeights | None = None
    check: checking.Check | None = None


def learn_weights(fit: Fit, votes: Votes, with_earlier: tuple[Verdicts, Votes] | None = None) -> Fit:
    """The fit with the models' weights, and its verdicts moved by them. A baseline engine's stay as they are.

    Weights are learnt from the earlier tasks too. Models are checked on the project's own, where a leak would be.
    """
    assert fit.verdicts
    with_earlier = with_earlier or (fit.verdicts, votes)
    if fit.verdicts.probabilities is not None:
        return _learn_classes(fit, fit.verdicts, votes, with_earlier)
    return fit if fit.parameters.whole_only else _learn_agreement(fit, fit.verdicts, votes, with_earlier[1])


def weigh(parameters: Parameters, verdicts: Verdicts, votes: Votes) -> Verdicts:
    """Move any tasks' verdicts, by the weights that the whole project gave."""
    learnt = _learnt(parameters)
    if learnt.of_classes and len(votes.models):
        people, answers = _as_classes(verdicts, votes)
        answers = maths.with_known_ranks(answers, learnt.of_classes.trusted)
        return _weigh_classes(learnt, verdicts, people, answers)[0]
    return _weigh_agreement(learnt.of_agreement, verdicts, votes.models)[0] if learnt.of_agreement else verdicts


def checks_labels(parameters: Parameters) -> bool:
    """Whether models check lone labels, and so decide which of them get another vote."""
    check = _learnt(parameters).check
    return bool(check and check.decides)


def only_confirms(parameters: Parameters) -> bool:
    """Whether models moved confidences alone, so that every verdict is people's."""
    return _learnt(parameters).of_agreement is not None


def _learnt(parameters: Parameters) -> Weights:
    learnt = parameters.models
    return learnt if isinstance(learnt, Weights) else msgspec.convert(learnt or {}, Weights)


def _with_weights(fit: Fit, learnt: Weights, verdicts: Verdicts, means: pd.Series) -> Fit:
    by_name = {str(name): float(weight) for name, weight in means.items()}
    return replace(fit, parameters=replace(fit.parameters, models=learnt, model_weights=by_name), verdicts=verdicts)


def _learn_classes(fit: Fit, verdicts: Verdicts, votes: Votes, with_earlier: tuple[Verdicts, Votes]) -> Fit:
    people, answers = _as_classes(verdicts, votes)
    if fit.parameters.whole_only or not len(answers.task):
        return replace(fit, models=maths.tabulate_models(people, answers, None))
    _, probabilities, temperature = _by_class(verdicts, people)
    check = checking.learn_check(votes, people, answers, probabilities)
    doubt = not (check and check.decides)
    if with_earlier[1].earlier:
        all_people, all_answers = _as_classes(*with_earlier)
        _, probabilities, temperature = _by_class(with_earlier[0], all_people)
        learnt = maths.fit_models(probabilities, all_people, all_answers, temperature, doubt)
        answers = maths.with_known_ranks(answers, learnt.trusted)
    else:
        learnt = maths.fit_models(probabilities, people, answers, temperature, doubt)
    weights = Weights(of_classes=learnt, check=check)
    verdicts, means = _weigh_classes(weights, verdicts, people, answers)
    fit = _with_weights(fit, weights, verdicts, pd.Series(means, answers.models))
    fit = checking.with_findings(fit, check, people) if check else fit
    converged = fit.converged and learnt.trusted.converged
    return replace(fit, models=maths.tabulate_models(people, answers, means), converged=converged)


def _as_classes(verdicts: Verdicts, votes: Votes) -> tuple[LabelVotes, maths.ModelAnswers]:
    assert verdicts.probabilities is not None
    judged = replace(votes, answers=votes.answers[votes.answers["task"].isin(verdicts.tasks.index)])
    people = encode(*judged.as_labels(list(verdicts.probabilities)), more_tasks=verdicts.tasks.index)
    said = votes.models.filter(["task", "model", "score", "chances", "fair", "check", "time"])
    said, joined = maths.with_origins(said.assign(label=votes.models["value"]), people), votes.policy.label_map
    return people, maths.encode_models(said, people, lambda name: joined.get(name, name))


def _by_class(verdicts: Verdicts, people: LabelVotes) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For each of these people's tasks: its row in the verdicts, its probabilities and its temperature."""
    assert verdicts.probabilities is not None
    rows = verdicts.tasks.index.get_indexer(people.tasks)
    temperature = np.ones(len(rows)) if verdicts.temperature is None else verdicts.temperature[rows]
    return rows, verdicts.probabilities.to_numpy(float)[rows], temperature


def _weigh_classes(
    learnt: Weights, verdicts: Verdicts, people: LabelVotes, answers: maths.ModelAnswers
) -> tuple[Verdicts, np.ndarray]:
    rows, before, temperature = _by_class(verdicts, people)
    assert learnt.of_classes
    after, means = maths.weigh_models(learnt.of_classes, before, people, answers, temperature)
    tasks, checked = verdicts.tasks, None
    if check := learnt.check:
        answered, found = checking.run_check(check, people, answers)
        checked = pd.DataFrame(found, people.tasks[answered], people.classes.rename(None), copy=False)
        if check.decides:
            ceiling = checking.ceilings(check, people, before, after)
            after[answered] = checking.no_surer_than(ceiling[answered], found)
            tasks = tasks.assign(doubt=checking.chance_all_wrong(found, answered, people)[np.argsort(rows)])
    after = after[np.argsort(rows)]
    best = likeliest(after)
    verdict = pd.Series(people.classes.take(best), tasks.index, object)
    tasks = tasks.assign(verdict=verdict, label=verdict, confidence=after[np.arange(len(best)), best])
    probabilities = pd.DataFrame(after, tasks.index, people.classes.rename(None), copy=False)
    return replace(verdicts, tasks=tasks, probabilities=probabilities, checked=checked), means


def _learn_agreement(fit: Fit, verdicts: Verdicts, own: Votes, votes: Votes) -> Fit:
    question, checks = verdicts.question, _repeating_verdicts(verdicts, own.models)
    models = votes.models.assign(check=votes.models["model"].map(checks).astype(object).fillna(votes.models["check"]))
    # Whether a task gets a third vote depends on its second, so later votes would not be a fair test.
    given = votes.answers[votes.answers["task"].isin(models["task"])].drop_duplicates(["task", "worker"])
    cast = given[~given["gold"]]
    first = cast.drop_duplicates("task").set_index("task")["value"]
    tests = pd.concat([given[given["gold"]], cast[cast["task"].duplicated()]]).drop_duplicates("task")
    tests = tests[tests["task"].isin(first.index)]
    holds = kinds.of(question).agree(question, first.loc[tests["task"]], tests["value"])
    people = encode(tests[["task"]].assign(worker=0, label=pd.Categorical(holds, HOLDS)), None)

    said = _beside(question, first.loc[tests["task"]], models[are_trusted(models)])
    answers = maths.encode_models(said, people)
    useful = [name for name, rows in said.groupby("model") if _beats_shuffling(question, rows, first)]
    chosen = answers.models.isin(useful)[answers.model]
    learnt = maths.fit_weights(np.ones((people.n_tasks, 2)), people, answers, chosen)
    verdicts, means = _weigh_agreement(learnt, verdicts, models)
    fit = replace(fit, parameters=replace(fit.parameters, model_checks=checks))
    means = means.reindex(models["model"].unique(), fill_value=0)
    return _with_weights(fit, Weights(of_agreement=learnt), verdicts, means)


def _beside(question: Question, claims: pd.Series, models: pd.DataFrame) -> pd.DataFrame:
    """The models' answers to the tasks of `claims`, each with a `label`: whether it agrees with the claim."""
    said = models[models["task"].isin(claims.dropna().index)]
    return said.assign(label=kinds.of(question).agree(question, said["value"], claims.loc[said["task"]]))


def _beats_shuffling(question: Question, said: pd.DataFrame, claims: pd.Series) -> bool:
    """A model that always gives the commonest answer agrees with the votes that hold best, and yet knows nothing."""
    shuffled = np.roll(said["value"].to_numpy(object), len(said) // 2)
    by_luck = kinds.of(question).agree(question, shuffled, claims.loc[said["task"]])
    excess = said["label"].to_numpy(float) - by_luck
    return bool(excess.sum() > maths.CLEARLY_USEFUL * np.sqrt(excess @ excess))


def _repeating_verdicts(verdicts: Verdicts, models: pd.DataFrame) -> dict[str, str]:
    """A stricter `check` for the models that agree with the verdicts more than the truth would.

    A merged verdict is a copy of no one vote, so the check against the votes can miss a model that was trained on it.
    """
    tasks, checks = verdicts.tasks[verdicts.tasks["votes"] > 1], {}
    for name, own in _beside(verdicts.question, tasks["verdict"], models[are_trusted(models)]).groupby("model"):
        agrees, dated = own["label"].to_numpy(bool), own["fair"].to_numpy(bool)
        confidence = tasks["confidence"].loc[own["task"]].to_numpy(float)
        if check_by_verdicts(agrees[dated], confidence[dated], COPIED_BEYOND_DATES) == FAILED:
            checks[str(name)] = MISDATED
        elif check_by_verdicts(agrees[~dated], confidence[~dated]) != PASSED:
            checks[str(name)] = UNCLEAR
    return checks


def _weigh_agreement(
    learnt: maths.ModelWeights, verdicts: Verdicts, models: pd.DataFrame
) -> tuple[Verdicts, pd.Series]:
    tasks = verdicts.tasks
    models = models[are_trusted(models) & learnt.useful[pd.Index(models["model"])]]
    if (said := _beside(verdicts.question, tasks["verdict"], models)).empty:
        return verdicts, pd.Series(dtype=float)
    nobody = pd.DataFrame({"task": [], "worker": [], "label": pd.Categorical([], HOLDS)})
    heard = encode(nobody, None, more_tasks=said["task"].unique())
    answers = maths.with_known_ranks(maths.encode_models(said, heard), learnt)
    rows, confidence = tasks.index.get_indexer(heard.tasks), tasks["confidence"].to_numpy(float, copy=True)
    confidence[rows], means = maths.weigh_agreement(learnt, confidence[rows], answers, tasks["votes"].to_numpy()[rows])
    return replace(verdicts, tasks=tasks.assign(confidence=confidence)), pd.Series(means, answers.models)
