"""An evaluation: a project whose tasks we make from models' answers, until the lead's question is answered."""

from dataclasses import dataclass

from msgspec import Struct

Chat = list[dict[str, str]]  # each turn has a role and a content
Content = str | Chat


class Prompt(Struct, frozen=True):
    content: Content
    category: str
    answers: dict[str, Content]  # by model


class Evaluation(Struct, frozen=True):
    """What the record holds of it. The last three are the lead's question, as in `engines.leaderboard.Goal`."""

    answers: str  # the digest under which its prompts are stored
    top: int | None = 1
    between: tuple[str, str] | None = None
    margin: float | None = None


@dataclass(frozen=True)
class Progress:
    """How near the question is to its answer."""

    answered: bool
    exhausted: bool  # it is not answered, and these prompts have little more to tell
    waiting: int  # votes that the queue asks for
    votes_needed: int  # roughly
    margin_needed: float | None  # once it is exhausted, the smallest margin that would answer it
    text: str  # all that, in a sentence
    headline: str  # such as "B wins"; empty before the first vote
    words: tuple[str, ...]  # how sure that is, and what qualifies it


def models_of(prompts: list[Prompt]) -> list[str]:
    return list(dict.fromkeys(model for prompt in prompts for model in prompt.answers))
