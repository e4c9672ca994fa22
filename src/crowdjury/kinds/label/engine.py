"""Labels' votes, as `crowdjury.engines.labels` takes them."""

from dataclasses import dataclass, replace

import pandas as pd

from crowdjury.engines import labels
from crowdjury.kinds.choices import classes
from crowdjury.kinds.engine import Engine, Fit, Verdicts, Votes
from crowdjury.model.parameters import NeedsFullFit, Parameters


@dataclass(frozen=True)
class _Shared:
    classes: tuple[str, ...]
    engine: labels.LabelParameters | None


class LabelEngine(Engine):
    names, weighs_models = labels.ENGINES, True

    def fit(self, votes: Votes) -> Fit:
        known = _classes(votes)
        people, gold, models = _tables(votes, known)
        learnt, result = labels.fit(people, votes.policy.engine or "hard-easy", gold, models=models)
        weights = {str(name): float(weight) for name, weight in result.models["weight"].items()}
        return Fit(
            Parameters(_Shared(known, learnt), model_weights=weights, whole_only=learnt is None),
            result.workers,
            result.converged,
            copiers=result.copiers,
            changes=result.changes,
            models=result.models,
            verdicts=_verdicts(votes, known, result),
        )

    def predict(self, parameters: Parameters, votes: Votes) -> Verdicts:
        shared = parameters.shared_as(_Shared)
        if shared.engine is None or votes.policy.engine not in (None, "hard-easy"):
            raise NeedsFullFit("only hard-easy, with votes on two classes or more, can judge a few tasks")
        if not set(_classes(votes)) <= set(shared.classes):
            raise NeedsFullFit("one of the classes is new since the last full fit")
        people, gold, models = _tables(votes, shared.classes)
        return _verdicts(votes, shared.classes, labels.predict(shared.engine, people, gold, models=models))


def _classes(votes: Votes) -> tuple[str, ...]:
    return tuple(classes(votes.question, votes.policy) or sorted(votes.answers["value"].unique()))


def _tables(votes: Votes, known: tuple[str, ...]) -> tuple[pd.DataFrame, pd.Series, pd.DataFrame | None]:
    """People's votes, gold, and models' answers."""
    answers, said = votes.answers, votes.models
    cast, gold = answers[~answers["gold"]], answers[answers["gold"]]
    people = cast[["task", "worker"]].assign(label=pd.Categorical(cast["value"], categories=list(known)))
    if (time := votes.time) is not None:
        people["time"] = time[cast.index]
    models = said.filter(["task", "model", "score", "fair", "check", "time"]).assign(label=said["value"])
    return people, gold.set_index("task")["value"], models if len(models) else None


def _verdicts(votes: Votes, known: tuple[str, ...], found: labels.LabelVerdicts) -> Verdicts:
    tasks = found.tasks.astype({"label": object})
    question = replace(votes.question, classes=known)
    return Verdicts(question, tasks.assign(verdict=tasks["label"]), found.weights, found.probabilities)
