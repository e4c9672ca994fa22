"""The default engine: each task has a class and a type, easy or hard, and each worker a confusion matrix for each type.

The model is that of Kong, Mandal, Katselis and Srikant, "An Algorithm for Crowdsourcing with Hard and Easy Tasks".
We depart from their algorithm in four ways:

- A worker has a matrix, not one accuracy, and it leans on the crowd's (`behaviour`).
- Types and classes are inferred together, and softly (`mixture`), where they split first and for good.
- Votes alone cannot tell a biased crowd from a common class, or a hard task from one of the other class. So the
  fit starts from a count of the votes (`soft_majority`), and stays partly anchored to it.
- The posterior is tempered and softened (`tempering`), because people err together, and new workers are barely known.
"""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy.special import expit, softmax

from crowdjury.engines.labels.accuracy import accuracy_by_type, accuracy_interval
from crowdjury.engines.labels.drift import describe_changes
from crowdjury.engines.labels.many_classes import ManyClasses, SparseMixture, SparsePosterior, fit_guesses
from crowdjury.engines.labels.mixture import fit_mixture, log_joint, normalise
from crowdjury.engines.labels.result import LabelFit
from crowdjury.engines.labels.soft_majority import soft_majority
from crowdjury.engines.labels.tempering import (
    SHARED_ERROR,
    Tempering,
    learnt_tempering,
    softened,
    softening_divisor,
    usual_tempering,
)
from crowdjury.engines.labels.voices import Voices, by_voice, find_voices, split_changed
from crowdjury.engines.labels.votes import LabelVotes
from crowdjury.engines.lookup import Lookup

FEW_CLASSES = 20
"""Up to this many classes, each worker has confusion matrices. Beyond it, `many_classes` takes over."""
ANCHOR = 0.3
"""With two classes, the weight of the soft majority in the fit. More classes need less: agreement is rarely luck."""
ALL_WRONG = 0.005
"""The chance that a task's votes, however many and however alike, say nothing about its class."""
CLEARLY_BETTER = 5.0
"""How much log-likelihood two types must gain over one before any task is called hard."""
LIKELY_HARD = 0.55
"""A task is called hard when that is clearly likelier than not."""
SHARE_TASKS, SHARE_ROUNDS = 30, 4
"""For `with_shares_of`: how many tasks the fitted shares count for, and the rounds of expectation-maximisation."""


@dataclass(frozen=True)
class Confusions:
    log_confusion: Lookup
    """By answer, type, class and voice."""
    shares: np.ndarray
    """By type and class."""


@dataclass(frozen=True)
class Crowd:
    """How the voices answer. It has one of the two models, by the number of classes."""

    errors: np.ndarray
    """By type: the chance that a vote on such a task is wrong."""
    gain: float
    """The log-likelihood that two types gain over one."""
    few_classes: Confusions | None = None
    many_classes: SparseMixture | None = None


@dataclass(frozen=True)
class LabelParameters:
    voices: Voices
    tempering: Tempering
    crowd: Crowd


@dataclass(frozen=True)
class _Posterior:
    """What the model for few classes and the one for many both give."""

    probabilities: np.ndarray
    chosen: np.ndarray
    """By vote: the probability of its class before that is softened, so that `weights` add up to its log-odds."""
    weights: np.ndarray
    types: np.ndarray
    """By type and task."""
    right: np.ndarray
    """By type and vote: the probability of that type and a right vote."""


@dataclass(frozen=True)
class _CrowdFit:
    crowd: Crowd
    posterior: _Posterior
    rival: np.ndarray
    """By vote: the probability that it is right, under another model."""
    converged: bool


def fit(
    votes: LabelVotes, anchor: float = ANCHOR, shared_error: float = SHARED_ERROR
) -> tuple[LabelParameters, LabelFit]:
    """The parameters, and what they say of these votes' tasks and workers."""
    voices, copiers = find_voices(votes)
    voiced = by_voice(voices, votes)
    tempering = (usual_tempering if votes.n_classes > FEW_CLASSES else learnt_tempering)(voiced.votes, shared_error)
    temperature, place = tempering.temperature(voiced.votes), voiced.place
    learnt = _fit_crowd(voiced.votes, temperature, tempering.independence, anchor)
    if changed := split_changed(voices, votes, learnt.posterior.chosen[place], learnt.posterior.weights[place]):
        voices, voiced = changed, by_voice(changed, votes)
        learnt = _fit_crowd(voiced.votes, temperature, tempering.independence, anchor)

    crowd, posterior = learnt.crowd, learnt.posterior
    right = posterior.right.sum(axis=0)[place]
    accuracy, low, high = accuracy_interval(votes, right, learnt.rival[place])
    by_type = (row[place] for row in posterior.right), (row[votes.task] for row in posterior.types)
    easy, hard = accuracy_by_type(votes, *by_type)[_easy_first(crowd)]
    found = _verdicts(crowd, posterior, place, temperature, tempering.independence)
    found = replace(found, converged=learnt.converged, copiers=copiers)
    found = replace(found, accuracy=accuracy, accuracy_low=low, accuracy_high=high)
    found = replace(found, accuracy_easy=easy, accuracy_hard=hard)
    if changed:
        found = replace(found, changes=describe_changes(votes, voiced.is_later, right))
    return LabelParameters(voices, tempering, crowd), found


def predict(parameters: LabelParameters, votes: LabelVotes) -> LabelFit:
    """For any tasks with the classes that were fitted. It says nothing of the workers."""
    voiced, crowd = by_voice(parameters.voices, votes), parameters.crowd
    temperature = parameters.tempering.temperature(voiced.votes)
    posterior = _posterior(crowd, voiced.votes, temperature, parameters.tempering.independence)
    return _verdicts(crowd, posterior, voiced.place, temperature, parameters.tempering.independence)


def with_shares_of(parameters: LabelParameters, votes: LabelVotes) -> LabelParameters:
    """With the classes as common as they are in these tasks, which may be only some of those that were fitted.

    This is the adjustment of Saerens, Latinne and Decaestecker (2002), with the fitted shares as a prior.
    """
    crowd = parameters.crowd
    model = crowd.few_classes or crowd.many_classes
    assert model
    fitted = model.shares.reshape(-1, votes.n_classes).sum(axis=0)
    for _ in range(SHARE_ROUNDS):
        seen = votes.with_gold(predict(parameters, votes).probabilities).sum(axis=0) + SHARE_TASKS * fitted
        field = "few_classes" if crowd.few_classes else "many_classes"
        moved: dict[str, Any] = {field: replace(model, shares=model.shares * seen / seen.sum() / fitted)}
        parameters = replace(parameters, crowd=replace(crowd, **moved))
    return parameters


def _verdicts(
    crowd: Crowd, posterior: _Posterior, place: np.ndarray, temperature: np.ndarray, independence: float
) -> LabelFit:
    """People whose votes have one `place` among the voices' share its weight."""
    probabilities = _never_certain(posterior.probabilities)
    return LabelFit(
        probabilities,
        (posterior.weights / np.bincount(place))[place],
        difficulty=crowd.errors @ posterior.types,
        # Smooth in the gain, so that flags come a few at a time as evidence grows, not all at one vote.
        hard=expit(crowd.gain - CLEARLY_BETTER) * posterior.types[_easy_first(crowd)[1]] > LIKELY_HARD,
        # Models' evidence is divided by this. Without the second factor, they would outvote people more easily.
        temperature=temperature * softening_divisor(probabilities, independence),
    )


def _easy_first(crowd: Crowd) -> np.ndarray:
    return np.argsort(crowd.errors, kind="stable")


def _never_certain(probabilities: np.ndarray) -> np.ndarray:
    """In place, because with many classes this table is most of the memory."""
    probabilities *= 1 - ALL_WRONG
    probabilities += ALL_WRONG / probabilities.shape[1]
    return probabilities


def _fit_crowd(votes: LabelVotes, temperature: np.ndarray, independence: float, anchor: float) -> _CrowdFit:
    if votes.n_classes > FEW_CLASSES:
        return _fit_many_classes(votes, temperature)
    crowd, rival, converged = _fit_few_classes(votes, anchor)
    return _CrowdFit(crowd, _posterior(crowd, votes, temperature, independence), rival, converged)


def _fit_few_classes(votes: LabelVotes, anchor: float) -> tuple[Crowd, np.ndarray, bool]:
    majority = soft_majority(votes)
    # A lone vote always agrees with itself, and would make every worker look perfect.
    mixture = fit_mixture(votes, majority, anchor / (votes.n_classes - 1) * (votes.per_task > 1), by_type=True)
    # The anchor presumes two types, so whether there are two at all is decided by fits without it.
    one = fit_mixture(votes, majority.sum(axis=0, keepdims=True), anchor=0, by_type=False, rough=True)
    two = fit_mixture(votes, majority, anchor=0, by_type=False, rough=True)
    confusions = Confusions(Lookup.of(votes.workers, mixture.log_confusion, mixture.newcomer), mixture.shares)
    crowd = Crowd(mixture.errors, float(two.log_likelihood - one.log_likelihood), few_classes=confusions)
    return crowd, two.posterior.sum(axis=0)[votes.label, votes.task], all(fit.converged for fit in (mixture, one, two))


def _fit_many_classes(votes: LabelVotes, temperature: np.ndarray) -> _CrowdFit:
    model = ManyClasses(votes, fit_guesses(votes))
    (_, one, one_converged), (mixture, two, two_converged) = model.fit(1), model.fit(2)
    errors = 1 - two.knows @ votes.per_worker / len(votes.task)
    crowd = Crowd(errors, two.log_likelihood - one.log_likelihood, many_classes=mixture)
    posterior = _from_sparse(votes, model, mixture, two, temperature)
    return _CrowdFit(crowd, posterior, one.right[0], one_converged and two_converged)


def _posterior(crowd: Crowd, votes: LabelVotes, temperature: np.ndarray, independence: float) -> _Posterior:
    if mixture := crowd.many_classes:
        model = ManyClasses(votes, mixture.guesses)
        return _from_sparse(votes, model, mixture, model.posterior(mixture), temperature)
    assert crowd.few_classes
    log_confusion = crowd.few_classes.log_confusion[votes.workers]
    joint = log_joint(votes, log_confusion, np.log(crowd.few_classes.shares))
    posterior, _ = normalise(joint)
    by_class = normalise(joint, axis=0)[1]
    weights = _evidence(votes, joint, by_class, log_confusion) / temperature[votes.task]  # first: the peak of memory
    lead = (by_class.max(axis=0) - by_class) / temperature
    odds = softened(lead, independence)
    return _Posterior(
        probabilities=(odds / odds.sum(axis=0)).T,
        chosen=softmax(-lead, axis=0)[votes.label, votes.task],
        weights=weights,
        types=posterior.sum(axis=1),
        right=posterior.reshape(2, -1).take(votes.label * votes.n_tasks + votes.task, axis=1),
    )


def _from_sparse(
    votes: LabelVotes, model: ManyClasses, mixture: SparseMixture, found: SparsePosterior, temperature: np.ndarray
) -> _Posterior:
    evidence = (found.evidence * found.types[:, votes.task]).sum(axis=0)
    probabilities, chosen = model.probabilities(mixture, found, temperature)
    return _Posterior(probabilities, chosen, evidence / temperature[votes.task], found.types, found.right)


def _evidence(votes: LabelVotes, joint: np.ndarray, by_class: np.ndarray, log_confusion: np.ndarray) -> np.ndarray:
    """For each vote, the log of how much likelier it is if its class is right than if the strongest rival is.

    That depends on the task's type, and the type on which is right: a unanimous task can only be wrong if it is hard.
    Averaging the type along the way from one supposition to the other makes a task's votes add up to its log-odds.
    """
    # All but the last step is the same for the votes that give one answer to one task.
    is_given = votes.tally.ravel() > 0
    pair, share = _against_rivals(np.flatnonzero(is_given), joint, by_class)
    answer = (np.cumsum(is_given) - 1)[votes.task * votes.n_classes + votes.label]
    easy, hard = (np.einsum("ktkw->ktw", log_confusion)[:, :, None] - log_confusion).swapaxes(0, 1).reshape(2, -1)
    cell = (pair * votes.n_workers)[answer] + votes.worker
    evidence = share[answer]
    evidence *= (hard - easy)[cell]  # in place, since this is the fit's peak of memory
    evidence += easy[cell]
    return evidence


def _against_rivals(given: np.ndarray, joint: np.ndarray, by_class: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For some cells of tasks by classes: the cell of classes by strongest rivals, and the second type's mean share."""
    n_classes, n_tasks = by_class.shape
    task, label = np.divmod(given, n_classes)
    first = _last_best(by_class)
    second = _last_best(np.where(np.arange(n_classes)[:, None] == first, -np.inf, by_class))
    rival = np.where(label == first[task], second[task], first[task])
    type_log_odds = (joint[1] - joint[0]).ravel()
    own, other = (type_log_odds[each * n_tasks + task] for each in (label, rival))
    low, high = np.minimum(own, other), np.maximum(own, other) + 1e-6
    share = (_softplus(high) - _softplus(low)) / (high - low)  # the mean of expit from low to high
    return label * n_classes + rival, share


def _softplus(x: np.ndarray) -> np.ndarray:
    """log(1 + exp(x)), in half the time of `np.logaddexp`."""
    return np.maximum(x, 0) + np.log(1 + np.exp(-np.abs(x)))


def _last_best(by_class: np.ndarray) -> np.ndarray:
    """By task, the class with the highest value. Of several, the last."""
    return len(by_class) - 1 - by_class[::-1].argmax(axis=0)
