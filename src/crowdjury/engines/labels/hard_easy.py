"""The default engine: each worker behaves one way on easy tasks and another on hard ones."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from scipy.special import expit, softmax

from crowdjury.engines.labels.accuracy import accuracy_by_type, accuracy_interval
from crowdjury.engines.labels.drift import describe_changes
from crowdjury.engines.labels.many_classes import ManyClasses
from crowdjury.engines.labels.mixture import fit_mixture, log_joint, normalise
from crowdjury.engines.labels.models import ModelAnswers, weigh_models
from crowdjury.engines.labels.result import LabelFit
from crowdjury.engines.labels.soft_majority import soft_majority
from crowdjury.engines.labels.tempering import SHARED_ERROR, learnt_temperature, usual_temperature
from crowdjury.engines.labels.voices import Voices
from crowdjury.engines.labels.votes import LabelVotes
from crowdjury.engines.memory import Memory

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


@dataclass(frozen=True)
class _Posterior:
    """What the model for few classes and the one for many both give."""

    probabilities: np.ndarray
    weights: np.ndarray
    types: np.ndarray
    """By type and task."""
    errors: np.ndarray
    """By type: the chance that a vote on such a task is wrong."""
    right: np.ndarray
    """By type and vote: the probability of that type and a right vote."""
    rival: np.ndarray | None
    """By vote: the probability that it is right, under another model. Only a full fit has one."""
    gain: float
    """The log-likelihood that two types gain over one."""
    converged: bool


def hard_easy(
    votes: LabelVotes,
    anchor: float = ANCHOR,
    shared_error: float = SHARED_ERROR,
    models: ModelAnswers | None = None,
    memory: Memory | None = None,
) -> LabelFit:
    """Each task has a class and a type, easy or hard; each worker has a confusion matrix for each type.

    The model is that of Kong, Mandal, Katselis and Srikant, "An Algorithm for Crowdsourcing with Hard and Easy Tasks".
    We depart from their algorithm in four ways:

    - A worker has a matrix, not one accuracy, and it leans on the crowd's (`behaviour`).
    - Types and classes are inferred together, and softly (`mixture`), where they split first and for good.
    - Votes alone cannot tell a biased crowd from a common class, or a hard task from one of the other class. So the
      fit starts from a count of the votes (`soft_majority`), and stays partly anchored to it.
    - The posterior is tempered (`tempering`), because people err together, and new workers are barely known.
    """
    memory = memory or Memory()
    voices = Voices(votes, memory)
    if votes.n_classes > FEW_CLASSES:
        temperature = usual_temperature(voices.votes, shared_error, memory)
        model = partial(_many_classes, temperature=temperature, memory=memory)
    else:
        temperature = learnt_temperature(voices.votes, shared_error, memory)
        model = partial(_few_classes, temperature=temperature, anchor=anchor, memory=memory)
    posterior, place = model(voices.votes), voices.place
    if voices.split_changed(posterior.probabilities, posterior.weights[place]):
        posterior = model(voices.votes)

    hard = np.argsort(posterior.errors, kind="stable")[1]
    fit = LabelFit(
        posterior.probabilities,
        (posterior.weights / np.bincount(place))[place],
        posterior.converged,
        difficulty=posterior.errors @ posterior.types,
        # Smooth in the gain, so that flags come a few at a time as evidence grows, not all at one vote.
        hard=expit(posterior.gain - CLEARLY_BETTER) * posterior.types[hard] > LIKELY_HARD,
    )
    if posterior.rival is not None:
        right = posterior.right[:, place]
        accuracy, low, high = accuracy_interval(votes, right.sum(axis=0), posterior.rival[place])
        by_type = accuracy_by_type(votes, right, posterior.types[:, votes.task])
        fit = replace(fit, accuracy=accuracy, accuracy_low=low, accuracy_high=high)
        fit = replace(fit, accuracy_easy=by_type[1 - hard], accuracy_hard=by_type[hard], copiers=voices.copiers)
        if voices.is_later.any():
            fit = replace(fit, changes=describe_changes(votes, voices.is_later, right.sum(axis=0)))
    if models is not None and len(models.task):
        fit = weigh_models(fit, votes, models, np.maximum(temperature, 1), memory)
    # In place, because with many classes this table is most of the memory.
    fit.probabilities[:] *= 1 - ALL_WRONG
    fit.probabilities[:] += ALL_WRONG / votes.n_classes
    return fit


def _few_classes(votes: LabelVotes, temperature: np.ndarray, anchor: float, memory: Memory) -> _Posterior:
    rival, converged = _learn_few_classes(votes, anchor, memory) if memory.learning else (None, True)
    log_confusion = memory.each("confusion", votes.workers)
    joint = log_joint(votes, log_confusion, np.log(memory["shares"]))
    posterior, _ = normalise(joint)
    return _Posterior(
        probabilities=softmax(normalise(joint, axis=0)[1] / temperature, axis=0).T,
        weights=_evidence(votes, joint, log_confusion) / temperature[votes.task],
        types=posterior.sum(axis=1),
        errors=memory["errors"],
        right=posterior[:, votes.label, votes.task],
        rival=rival,
        gain=memory["gain"],
        converged=converged,
    )


def _learn_few_classes(votes: LabelVotes, anchor: float, memory: Memory) -> tuple[np.ndarray, bool]:
    """Fill the memory. The results are `_Posterior`'s `rival` and `converged`."""
    majority = soft_majority(votes)
    # A lone vote always agrees with itself, and would make every worker look perfect.
    mixture = fit_mixture(votes, majority, anchor / (votes.n_classes - 1) * (votes.per_task > 1), by_type=True)
    # The anchor presumes two types, so whether there are two at all is decided by fits without it.
    one = fit_mixture(votes, majority.sum(axis=0, keepdims=True), anchor=0, by_type=False, rough=True)
    two = fit_mixture(votes, majority, anchor=0, by_type=False, rough=True)
    memory.keep_each("confusion", votes.workers, mixture.log_confusion, default=mixture.newcomer)
    memory.keep("shares", mixture.shares)
    memory.keep("errors", mixture.errors)
    memory.keep("gain", two.log_likelihood - one.log_likelihood)
    return two.posterior.sum(axis=0)[votes.label, votes.task], all(fit.converged for fit in (mixture, one, two))


def _many_classes(votes: LabelVotes, temperature: np.ndarray, memory: Memory) -> _Posterior:
    model = ManyClasses(votes, memory)
    one, two = model.fit(1, Memory()) if memory.learning else None, model.fit(2, memory)
    if one is not None:
        memory.keep("gain", two.log_likelihood - one.log_likelihood)
    return _Posterior(
        probabilities=model.probabilities(two, temperature),
        weights=two.evidence / temperature[votes.task],
        types=two.types,
        errors=two.errors,
        right=two.right,
        rival=None if one is None else one.right[0],
        gain=memory["gain"],
        converged=two.converged and (one is None or one.converged),
    )


def _evidence(votes: LabelVotes, joint: np.ndarray, log_confusion: np.ndarray) -> np.ndarray:
    """For each vote, the log of how much likelier it is if its class is right than if the strongest rival is.

    That depends on the task's type, and the type on which is right: a unanimous task can only be wrong if it is hard.
    Averaging the type along the way from one supposition to the other makes a task's votes add up to its log-odds.
    """
    # All but the last step is the same for the votes that give one answer to one task.
    is_given = votes.tally.ravel() > 0
    task, label = np.divmod(np.flatnonzero(is_given), votes.n_classes)
    by_class = normalise(joint, axis=0)[1]
    first = _last_best(by_class)
    second = _last_best(np.where(np.arange(votes.n_classes)[:, None] == first, -np.inf, by_class))
    rival = np.where(label == first[task], second[task], first[task])
    type_log_odds = (joint[1] - joint[0]).ravel()
    own, other = (type_log_odds[each * votes.n_tasks + task] for each in (label, rival))
    low, high = np.minimum(own, other), np.maximum(own, other) + 1e-6
    share = (_softplus(high) - _softplus(low)) / (high - low)  # the mean of expit from low to high

    answer = (np.cumsum(is_given) - 1)[votes.task * votes.n_classes + votes.label]
    over_rival = (np.einsum("ktkw->ktw", log_confusion)[:, :, None] - log_confusion).swapaxes(0, 1).reshape(2, -1)
    easy, hard = over_rival.take(((label * votes.n_classes + rival) * votes.n_workers)[answer] + votes.worker, axis=1)
    return easy + share[answer] * (hard - easy)


def _softplus(x: np.ndarray) -> np.ndarray:
    """log(1 + exp(x)), in half the time of `np.logaddexp`."""
    return np.maximum(x, 0) + np.log(1 + np.exp(-np.abs(x)))


def _last_best(by_class: np.ndarray) -> np.ndarray:
    """By task, the class with the highest value. Of several, the last."""
    return len(by_class) - 1 - by_class[::-1].argmax(axis=0)
