"""How comparisons look."""

from collections.abc import Callable, Mapping
from typing import Any

from crowdjury.kinds.comparison.links import link_tables
from crowdjury.kinds.view import View
from crowdjury.model.columns import Table
from crowdjury.model.judgement import Judgement
from crowdjury.model.questions import Question, Shown


class ComparisonView(View):
    counted = ("left", "right")
    votes_note = "A vote adds its weight to the log-odds of its side."
    annotators_note = "A positive side bias favours the left."

    def text(self, question: Question, value: str) -> str:
        return value.capitalize()

    def classes(self, question: Question) -> tuple[str, ...]:
        return "left", "tie", "right"

    def draws(self, question: Question) -> tuple[Shown, ...]:
        return tuple(side for side in (question.left, question.right) if side)

    def choices(self, question: Question, seen: int) -> int:
        return seen  # most forms offer no tie

    def favourite(self, question: Question, value: str) -> tuple[str, str]:
        return "Favours one answer" if value == "tie" else "Favours one side", value

    def annotator_figures(self, person: Mapping[str, Any]) -> dict[str, tuple[float | None, str]]:
        sided = person["chose_left"] + person["chose_right"]
        left = person["chose_left"] / sided if sided else None
        return {"Chose left": (left, "percent"), "Side bias": (person["side_bias"], "signed")}

    def headline(self, judgement: Judgement, question: Question, listing: Callable[..., str]) -> str:
        if not question.ranked:
            return "comparisons, each judged by its own votes"
        items, answers = judgement.ranking[judgement.ranking["question"] == question.name], judgement.answers
        counted = f"{len(items):,} item{'' if len(items) == 1 else 's'}"
        if set(answers.loc[(answers["question"] == question.name) & (answers["reason"] == ""), "value"]) == {"tie"}:
            return f"{counted} in no order, as every vote is a tie"
        if (groups := items["group"].nunique(dropna=False)) != 1:
            return f"{counted} ranked in {groups:,} groups"
        return f"{counted} ranked, best first: {listing(items['item'], 3)}"

    def add_columns(self, tables: Mapping[str, Table]) -> None:
        link_tables(tables["tasks"], tables["ranking"], tables["pairs"], tables["answers"])
