"""Texts on a page: each answer, with the words marked in which it differs from the verdict."""

from collections.abc import Callable
from typing import NamedTuple

from crowdjury.engines.text import alignment
from crowdjury.engines.text.words import split
from crowdjury.kinds.view import View
from crowdjury.model.judgement import Judgement
from crowdjury.model.questions import Question

CONTEXT = 8  # words on each side of a difference, where a text is too long to show whole


class Stretch(NamedTuple):
    text: str
    differs: bool = False
    left_out: bool = False  # these are the verdict's words, which the answer lacks


class TextView(View):
    annotators_note = "For texts, accuracy is the share of words that are right, or that others wrote too."

    def headline(self, judgement: Judgement, question: Question, listing: Callable[..., str]) -> str:
        if question.open_ended:
            return "free writing, so each verdict is the most central answer"
        return "texts, with a vote on each word"

    def stretches(self, answer: str, verdict: str, longest: int) -> list[Stretch]:
        """The answer in pieces. Past `longest` characters, the middle of each stretch that agrees is cut."""
        ours, theirs = split(answer), split(verdict)
        words = [word + gap for word, gap in zip(ours.spellings, ours.gaps[1:], strict=True)]
        found, room = [Stretch(ours.gaps[0][:longest])], longest
        for tag, start, end, first, last in alignment.stretches(ours.keys, theirs.keys):
            own = words[start:end]
            if not own:
                found.append(Stretch(" " if start and not ours.gaps[start] and theirs.gaps[first] else ""))
                lacking = zip(theirs.spellings[first:last], theirs.gaps[first + 1 :], strict=False)
                own = [word + gap for word, gap in lacking]
            elif tag == "equal" and len(answer) > longest and len(own) > 3 * CONTEXT:
                own = [*own[:CONTEXT], "… ", *own[-CONTEXT:]]
            text = "".join(own)
            shown = text[:room].rstrip()
            found += [Stretch(shown, tag != "equal", start == end), Stretch(text[len(shown) : room])]
            if (room := room - len(text)) < 0:
                return [*found, Stretch("…")]
        return found
