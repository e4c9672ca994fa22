"""The one way from ballots to a judgement.

    read -> standing -> fit -> predict -> calibrate -> plan -> tables

Reading makes the ballots. Each later stage is a function that changes nothing it is given, and calls no earlier one.
"""

from collections.abc import Mapping

from crowdjury.judge.calibration import Calibrated, calibrate, folds_to_hide
from crowdjury.judge.context import Context
from crowdjury.judge.fitting import Predicted, fit, predict
from crowdjury.judge.plan import plan
from crowdjury.judge.standing import Evidence, decide_standing
from crowdjury.judge.tables import tabulate
from crowdjury.kinds.engine import Fit
from crowdjury.model.ballots import Ballots
from crowdjury.model.judgement import Judgement
from crowdjury.model.parameters import FittedState
from crowdjury.model.policy import Policy


def judge(ballots: Ballots, policy: Policy, context: Context | None = None) -> Judgement:
    """Only a live project or a replay has a `context`. If that has a last fit, nothing is fitted again."""
    context = context or Context()
    last = context.last_fit
    evidence = decide_standing(ballots, policy, last)
    fits = {} if last else fit(evidence)
    predicted, calibrated = predict_and_calibrate(evidence, fits, last)
    planned = plan(evidence, predicted, calibrated, context)
    return tabulate(evidence, fits, predicted, calibrated, planned, whole=last is None)


def predict_and_calibrate(
    evidence: Evidence, fits: Mapping[str, Fit], last: FittedState | None = None
) -> tuple[Predicted, Calibrated]:
    predicted = predict(evidence, last.parameters, {}) if last else _as_fitted(evidence, fits)
    # To measure our error, each reviewed task is also judged by a fit that has not seen the expert's answer to it.
    blind = []
    for hidden in folds_to_hide(evidence.ballots):
        without = evidence.without_review_of(hidden)
        blind.append((hidden, _as_fitted(without, fit(without)).tasks))
    return predicted, calibrate(evidence, predicted, blind, last)


def _as_fitted(evidence: Evidence, fits: Mapping[str, Fit]) -> Predicted:
    parameters = {name: each.parameters for name, each in fits.items()}
    return predict(evidence, parameters, {name: each.verdicts for name, each in fits.items()})
