"""How ratings look."""

from collections.abc import Callable

from crowdjury.kinds.view import View
from crowdjury.model.judgement import Judgement
from crowdjury.model.questions import Question


class RatingView(View):
    def headline(self, judgement: Judgement, question: Question, listing: Callable[..., str]) -> str:
        if not question.tolerance:
            return "ratings"
        return f"ratings, which count as right within {question.tolerance:g} (the policy's tolerance)"
