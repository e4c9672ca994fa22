"""Labels' votes, as `crowdjury.engines.labels` takes them."""

from dataclasses import dataclass, replace

from crowdjury.engines import labels
from crowdjury.kinds.choices import classes
from crowdjury.kinds.engine import Engine, Fit, Verdicts, Votes
from crowdjury.model.parameters import NeedsFullFit, Parameters


@dataclass(frozen=True)
class _Shared:
    classes: tuple[str, ...]
    engine: labels.LabelParameters | None


class LabelEngine(Engine):
    names = labels.ENGINES

    def fit(self, votes: Votes) -> Fit:
        known = _classes(votes)
        people, gold = votes.as_labels(known)
        learnt, result = labels.fit(people, votes.policy.engine or "hard-easy", gold, votes.models["task"].unique())
        found: labels.LabelVerdicts = result
        # What people can do carries over from earlier tasks. How common each class is may not.
        if learnt and votes.earlier and len((own := votes.own).answers):
            learnt = labels.with_shares_of(learnt, *own.as_labels(known))
            found = labels.predict(learnt, people, gold, votes.models["task"].unique())
        return Fit(
            Parameters(_Shared(known, learnt), whole_only=learnt is None),
            result.workers,
            result.converged,
            copiers=result.copiers,
            changes=result.changes,
            verdicts=_verdicts(votes, known, found),
        )

    def predict(self, parameters: Parameters, votes: Votes) -> Verdicts:
        shared = parameters.shared_as(_Shared)
        if shared.engine is None or votes.policy.engine not in (None, "hard-easy"):
            raise NeedsFullFit("only hard-easy, with votes on two classes or more, can judge a few tasks")
        if not set(_classes(votes)) <= set(shared.classes):
            raise NeedsFullFit("one of the classes is new since the last full fit")
        found = labels.predict(shared.engine, *votes.as_labels(shared.classes), votes.models["task"].unique())
        return _verdicts(votes, shared.classes, found)


def _classes(votes: Votes) -> tuple[str, ...]:
    return tuple(classes(votes.question, votes.policy) or sorted(votes.answers["value"].unique()))


def _verdicts(votes: Votes, known: tuple[str, ...], found: labels.LabelVerdicts) -> Verdicts:
    tasks = found.tasks.astype({"label": object})
    question = replace(votes.question, classes=known)
    return Verdicts(
        question,
        tasks.assign(verdict=tasks["label"]),
        found.weights,
        found.probabilities,
        temperature=found.temperature,
    )
