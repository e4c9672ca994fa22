"""The choice that `connect` offers: thrifty, usual or careful spending, each with its forecast."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, TypedDict

from crowdjury import kinds
from crowdjury.model.policy import PRICES

if TYPE_CHECKING:
    from crowdjury.model.judgement import Judgement

FEW = 30  # tasks with two votes, under which a forecast is mostly a typical crowd's
SMALL_TEAM, ALIKE = 3, 1.05  # so few people can do little but break ties, whatever the price


class Offer(TypedDict):
    spending: str
    text: str
    chosen: bool


def offers(judgement: "Judgement") -> list[Offer]:
    """There are none where the price of a vote decides nothing, and only the chosen one where it decides little."""
    from crowdjury.judge.forecast import forecast

    policy, tasks = judgement.policy, len(judgement.statuses)
    if not (policy.reopen and tasks and policy.confidence is None and policy.min_votes < policy.max_votes):
        return []
    found, totals = [], []
    for spending in PRICES:
        votes, figures = forecast(judgement, spending)
        text = f"{spending}: {_more(votes, judgement)}"
        for question in (question for question in judgement.questions if question.name in figures):
            measure = kinds.of(question).distance.measure
            of = f" of {question.name}" * (len(judgement.questions) > 1)
            text += f"; {measure.name}{of} about {measure.text(figures[question.name])}"
        found.append(Offer(spending=spending, text=text, chosen=spending == policy.spending))
        totals.append(judgement.statuses["votes"].sum() + votes)
    small_team = (judgement.statuses["votes"] + judgement.statuses["room"]).max() <= SMALL_TEAM
    return [offer for offer in found if offer["chosen"]] if small_team and max(totals) <= ALIKE * min(totals) else found


def describe_forecast(judgement: "Judgement") -> Iterator[str]:
    """What the offers are to be compared with, and how far they can be trusted."""
    import numpy as np

    from crowdjury.judge.tie_break import tie_break_votes

    statuses = judgement.statuses
    known, reach = int((statuses["votes"] > 1).sum()), statuses["votes"] + statuses["room"]
    rule = round((np.minimum(tie_break_votes(judgement), reach) - statuses["votes"]).clip(lower=0).sum())
    yield f"To compare: two votes a task, and a third on a tie, would take {_more(rule, judgement)}."
    start = f"The forecasts allow for the people who can vote, so for at most {reach.max()} a task."
    if known < FEW:
        yield f"{start} Few tasks have two votes yet, so they are for a typical crowd."
        yield "In trials, the votes were typically off by 10%, and the error by 7 points."
    else:
        yield (
            f"{start} They rest on {known:,} tasks with two votes. In trials, the votes were typically off by 7%, the "
            "error by 7 points and F1 by up to 0.15. Only a review measures the quality."
        )


def _more(votes: int, judgement: "Judgement") -> str:
    each = (judgement.statuses["votes"].sum() + votes) / len(judgement.statuses)
    return f"{f'about {votes:,}' if votes else 'no'} more vote{'s' * (votes != 1)}, for {each:.1f} a task"
