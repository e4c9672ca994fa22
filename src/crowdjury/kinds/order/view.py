"""How orders look."""

from collections.abc import Callable, Mapping
from itertools import zip_longest
from typing import Any

from crowdjury.kinds.order import items
from crowdjury.kinds.order.answers import UNPLACED, are_compared, columns, places
from crowdjury.kinds.view import View
from crowdjury.model.fields import item_name
from crowdjury.model.judgement import Judgement
from crowdjury.model.policy import QuestionPolicy
from crowdjury.model.questions import Question, Shown


class OrderView(View):
    votes_note = "A weight is a rough share of the verdict. An order that seems untouched has little."
    annotators_note = "Untouched: the share of their orders that seem to have been submitted without a look."

    def text(self, question: Question, value: str) -> str:
        return (
            "; ".join(
                f"{name}{': ' if name else ''}{' > '.join(map(str, column))}"
                for name, column in columns(question, value).items()
                if name != UNPLACED
            )
            or "Nothing placed"
        )

    def draws(self, question: Question) -> tuple[Shown, ...]:
        return (question.target,) if question.target else ()

    def headline(self, judgement: Judgement, question: Question, listing: Callable[..., str]) -> str:
        ranked = judgement.ranking.loc[judgement.ranking["question"] == question.name, "item"]
        return f"orders of {len(ranked):,} items, best first: {listing(ranked, 3)}" if question.ranked else "orders"

    def asks(self, question: Question, policy: QuestionPolicy) -> dict[str, str]:
        if policy.ordered_buckets is not None or len(question.choices) < 2:
            return {}
        buckets = ", ".join(map(repr, question.choices))
        return {
            "ordered_buckets": f"Do the buckets of {question.name!r} go from best to worst: {buckets}? "
            "Only then are items ranked, and compared across buckets."
        }

    def rows(
        self, question: Question, data: Mapping[str, Any], verdict: Mapping[str, Any] | None
    ) -> list[dict[str, Any]]:
        """The task's items: those that the verdict places, each with its chance to be above the next; then the rest."""
        listed = items.listed(question, data)
        found = places(question, verdict) if verdict and verdict["verdict"] is not None else []
        rows = {
            each.id: {
                "place": sum(are_compared(question, each, other) for other in found[:at]),
                "bucket": each.bucket,
                "sure": each.beats(below) if below and are_compared(question, each, below) else None,
            }
            for at, (each, below) in enumerate(zip_longest(found, found[1:]), 1)
        }
        return [
            {"id": key, "title": item_name(item.get("title")), "text": items.text(item)} | rows.get(key, {})
            for key in {**rows, **listed}
            for item in [listed.get(key, {})]
        ]
