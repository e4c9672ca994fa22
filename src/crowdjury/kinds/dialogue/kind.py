"""A span runs from `startOffset` in the turn `start` to `endOffset` in the turn `end`, and has `label` and `text`."""

from crowdjury.engines.regions.geometry import Region, Shape
from crowdjury.kinds.codec import Value
from crowdjury.kinds.regions.quotes import QuotesCodec, quotes_kind, whole_numbers
from crowdjury.kinds.spans.offsets import own_words, trimmed
from crowdjury.model.questions import Question

LONGEST_TURN = 10**6  # characters. The engine sees the turns end to end, each padded to this
TURN_SPAN = Shape(
    name="span",
    fields=("start", "startOffset", "end", "endOffset"),
    exact=True,
    to_corners=lambda start, first, end, last: (start * LONGEST_TURN + first, end * LONGEST_TURN + last),
    from_corners=lambda start, end: (*divmod(int(start), LONGEST_TURN), *divmod(int(end), LONGEST_TURN)),
    rule="all must be whole numbers, with the end after the start",
)


class DialogueCodec(QuotesCodec):
    types, shape, target = ("paragraphlabels",), TURN_SPAN, "Paragraphs"

    def place(self, value: Value) -> Region | None:
        numbers = whole_numbers(*map(value.get, TURN_SPAN.fields))
        if not numbers or max(numbers) >= LONGEST_TURN or numbers[:2] > numbers[2:]:
            return None
        start, first, end, last = numbers
        words = {"start": first, "end": last} | ({"text": text} if isinstance(text := value.get("text"), str) else {})
        words = trimmed(words, own_words(words)) if start == end else words
        return words | {"start": start, "startOffset": words["start"], "end": end, "endOffset": words["end"]}

    def write(self, question: Question, answer: str) -> list[Value]:
        values = super().write(question, answer)
        return [each | {key: str(each[key]) for key in ("start", "end")} for each in values] if answer else values


KIND = quotes_kind("dialogue", DialogueCodec())
