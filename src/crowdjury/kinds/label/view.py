"""How labels look."""

from collections.abc import Callable

from crowdjury.kinds.view import View
from crowdjury.model.judgement import Judgement
from crowdjury.model.questions import Question


class LabelView(View):
    votes_note = "A vote adds its weight to the log-odds of its answer."

    def headline(self, judgement: Judgement, question: Question, listing: Callable[..., str]) -> str:
        return f"labels {listing(question.classes, 8) or 'unknown'}"
