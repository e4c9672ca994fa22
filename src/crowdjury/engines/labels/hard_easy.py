"""The default engine: each worker behaves one way on easy tasks and another on hard ones."""

from dataclasses import replace

import numpy as np
from scipy.special import expit, logsumexp, softmax

from crowdjury.engines.labels.accuracy import accuracy_by_type, accuracy_interval
from crowdjury.engines.labels.many_classes import ManyClasses
from crowdjury.engines.labels.mixture import Mixture, fit_mixture
from crowdjury.engines.labels.models import ModelAnswers, weigh_models
from crowdjury.engines.labels.result import LabelFit
from crowdjury.engines.labels.soft_majority import soft_majority
from crowdjury.engines.labels.votes import LabelVotes

FEW_CLASSES = 20
"""Up to this many classes, each worker has confusion matrices. Beyond it, `many_classes` takes over."""
ANCHOR = 0.3
"""With two classes, the weight of the soft majority in the fit. More classes need less: agreement is rarely luck."""
SHARED_ERROR = 0.085
"""The correlation between errors on one task that the two types leave unexplained."""
YOUNG_VOTES = 200
"""A new project's log-odds are halved, as its workers are unknown. With this many votes, half of that caution ends."""
ALL_WRONG = 0.005
"""The chance that a task's votes, however many and however alike, say nothing about its class."""
CLEARLY_BETTER = 5.0
"""How much log-likelihood two types must gain over one before any task is called hard."""
LIKELY_HARD = 0.55
"""A task is called hard when that is clearly likelier than not."""


def hard_easy(
    votes: LabelVotes, anchor: float = ANCHOR, shared_error: float = SHARED_ERROR, models: ModelAnswers | None = None
) -> LabelFit:
    """Each task has a class and a type, easy or hard; each worker has a confusion matrix for each type.

    The model is that of Kong, Mandal, Katselis and Srikant, "An Algorithm for Crowdsourcing with Hard and Easy Tasks".
    We depart from their algorithm in four ways:

    - A worker has a matrix, not one accuracy, and it leans on the crowd's (`behaviour`).
    - Types and classes are inferred together, and softly (`mixture`), where they split first and for good.
    - Votes alone cannot tell a biased crowd from a common class, or a hard task from one of the other class. So the
      fit starts from a count of the votes (`soft_majority`), and stays partly anchored to it.
    - The posterior is tempered, because people err together, and a young project's workers are barely known.
    """
    temperature = 1 + shared_error * np.maximum(votes.per_task - 1, 0) + YOUNG_VOTES / (YOUNG_VOTES + len(votes.task))
    if votes.n_classes > FEW_CLASSES:
        fit = _many_classes(votes, temperature)
    else:
        fit = _few_classes(votes, temperature, anchor)
    if models is not None and len(models.task):
        fit = weigh_models(fit, votes, models, temperature)
    # In place, because with many classes this table is most of the memory.
    fit.probabilities[:] *= 1 - ALL_WRONG
    fit.probabilities[:] += ALL_WRONG / votes.n_classes
    return fit


def _few_classes(votes: LabelVotes, temperature: np.ndarray, anchor: float) -> LabelFit:
    majority = soft_majority(votes)
    # A lone vote always agrees with itself, and would make every worker look perfect.
    mixture = fit_mixture(votes, majority, anchor / (votes.n_classes - 1) * (votes.per_task > 1), by_type=True)
    # The anchor presumes two types, so whether there are two at all is decided by fits without it.
    one = fit_mixture(votes, majority.sum(axis=0, keepdims=True), anchor=0, by_type=False)
    two = fit_mixture(votes, majority, anchor=0, by_type=False)
    fit = LabelFit(
        softmax(logsumexp(mixture.log_joint, axis=0) / temperature, axis=0).T,
        _evidence(votes, mixture) / temperature[votes.task],
        all(fit.converged for fit in (mixture, one, two)),
    )
    types = mixture.posterior.sum(axis=1)
    fit = _with_types(fit, types, mixture.errors, two.log_likelihood - one.log_likelihood)
    right, rival = (model.posterior[:, votes.label, votes.task] for model in (mixture, two))
    return _with_accuracies(fit, votes, types, mixture.errors, right, rival)


def _many_classes(votes: LabelVotes, temperature: np.ndarray) -> LabelFit:
    model = ManyClasses(votes)
    one, two = model.fit(n_types=1), model.fit(n_types=2)
    fit = LabelFit(
        model.probabilities(two, temperature), two.evidence / temperature[votes.task], one.converged and two.converged
    )
    fit = _with_types(fit, two.types, two.errors, two.log_likelihood - one.log_likelihood)
    return _with_accuracies(fit, votes, two.types, two.errors, two.right, rival=one.right)


def _with_types(fit: LabelFit, types: np.ndarray, errors: np.ndarray, gain: float) -> LabelFit:
    """`hard` is smooth in what two types `gain` over one, so flags come a few at a time as evidence grows."""
    hard = expit(gain - CLEARLY_BETTER) * types[np.argsort(errors, kind="stable")[-1]] > LIKELY_HARD
    return replace(fit, difficulty=errors @ types, hard=hard)


def _with_accuracies(
    fit: LabelFit, votes: LabelVotes, types: np.ndarray, errors: np.ndarray, right: np.ndarray, rival: np.ndarray
) -> LabelFit:
    """`right` is, by type and vote, the probability of that type and a right vote. `rival` is another model's."""
    accuracy, low, high = accuracy_interval(votes, right.sum(axis=0), rival.sum(axis=0))
    easy, hard = accuracy_by_type(votes, right, types[:, votes.task])[np.argsort(errors, kind="stable")]
    return replace(fit, accuracy=accuracy, accuracy_low=low, accuracy_high=high, accuracy_easy=easy, accuracy_hard=hard)


def _evidence(votes: LabelVotes, mixture: Mixture) -> np.ndarray:
    """For each vote, the log of how much likelier it is if its class is right than if the strongest rival is.

    That depends on the task's type, and the type on which is right: a unanimous task can only be wrong if it is hard.
    Averaging the type along the way from one supposition to the other makes a task's votes add up to its log-odds.
    """
    *_, second, first = np.argsort(np.logaddexp.reduce(mixture.log_joint), axis=0)
    rival = np.where(votes.label == first[votes.task], second[votes.task], first[votes.task])
    type_log_odds = mixture.log_joint[1] - mixture.log_joint[0]
    low, high = np.sort([type_log_odds[votes.label, votes.task], type_log_odds[rival, votes.task]], axis=0)
    high += 1e-6
    share = (np.logaddexp(0, high) - np.logaddexp(0, low)) / (high - low)  # the mean of expit from low to high
    if_right, if_rival = (mixture.log_confusion[votes.label, :, truth, votes.worker] for truth in (votes.label, rival))
    by_type = (if_right - if_rival).T
    return (1 - share) * by_type[0] + share * by_type[1]
