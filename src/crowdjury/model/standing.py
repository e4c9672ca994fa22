"""What an answer is worth, by where it came from. docs/standing.md gives the rules."""

from math import inf

from msgspec import Struct

# These words are shown to people.
VOTE, ASSISTED, IMPORTED, EXPERT, MODEL = "vote", "assisted", "imported", "expert", "model"
NOT_ASKED, OUTDATED, VOID = "not asked", "outdated", "void"
MEANINGS = {
    VOTE: "Blind and deliberate: one voice.",
    ASSISTED: "Submitted over a pre-fill. Those left untouched count once together, as the model's opinion.",
    IMPORTED: "There before anybody opened the task: one voice, whose accuracy is learnt.",
    EXPERT: "Given on purpose by an expert: it is the verdict.",
    MODEL: "By a model, which is weighed apart from people.",
    NOT_ASKED: "From before the question or one of its options was added, so its silence says nothing.",
    OUTDATED: "From when the task was answered with a class that is gone, or from before it was asked again.",
    VOID: "It counts for nothing.",
}


class DefaultHabits(Struct, frozen=True):
    """How people treat the answer that a form starts with."""

    wrong_share: float  # of the tasks, whose right answer is another
    # A worker; their chance of changing it when it is wrong; and when it is right.
    changes: list[tuple[int | str, float, float]]


class QuestionFacts(Struct, frozen=True):
    """What standing needs to know of one question, and only the whole project shows. Times are in epoch seconds."""

    asked_from: dict[str, float] = {}  # of the question (history.WHOLE) and of options, if they came late
    by_dates: bool = False  # some of those times are worked out from the annotations' dates
    imports_answer: bool = True  # the imported annotations were made with this question in mind
    removed: list[str] = []  # classes that answers name, and the config no longer has
    removed_after: float = inf  # their last use
    habits: DefaultHabits | None = None
