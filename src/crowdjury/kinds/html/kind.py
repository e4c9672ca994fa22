"""A span is `start` and `end` in the page's text, `label`, and what the editor gave of `text` and `nodes`.

`nodes` has the same place as two XPaths with an offset in each. One place can be spelt so in several ways, and
therefore spans are compared by the editor's `globalOffsets`.
"""

from crowdjury.engines.regions.geometry import SPAN, Region
from crowdjury.kinds.codec import Value
from crowdjury.kinds.control import blank_value
from crowdjury.kinds.regions.quotes import QuotesCodec, quotes_kind, whole_numbers
from crowdjury.kinds.spans.offsets import own_words, trimmed
from crowdjury.model.questions import Question

_NODES = {"start": "", "startOffset": 0, "end": "", "endOffset": 0}


class HtmlCodec(QuotesCodec):
    types, shape, target = ("hypertextlabels", "labels"), SPAN, "HyperText"

    def place(self, value: Value) -> Region | None:
        """It takes the editor's value, or one of our own spans."""
        offsets, nodes = (value["globalOffsets"], value) if "globalOffsets" in value else (value, value.get("nodes"))
        ends = whole_numbers(offsets.get("start"), offsets.get("end")) if isinstance(offsets, dict) else None
        if not ends or ends[0] > ends[1]:
            return None
        span: Region = {"start": ends[0], "end": ends[1]}
        span |= {"text": value["text"]} if isinstance(value.get("text"), str) else {}
        span = trimmed(span, own_words(span))
        if not isinstance(nodes, dict) or any(type(nodes.get(key)) is not type(each) for key, each in _NODES.items()):
            return span
        nodes = {key: nodes[key] for key in _NODES}
        if nodes["start"] == nodes["end"]:  # the editor draws by these, and within one node we can trim them too
            nodes["startOffset"] += span["start"] - ends[0]
            nodes["endOffset"] += span["end"] - ends[1]
        return span | {"nodes": nodes}

    def write(self, question: Question, answer: str) -> list[Value]:
        if not answer:
            return [blank_value(question, _NODES | {"start": 0, "end": 0, question.type: []})]
        return [
            value | {"globalOffsets": {"start": value["start"], "end": value["end"]}} | nodes
            for value in super().write(question, answer)
            for nodes in [value.pop("nodes", _NODES)]
        ]


KIND = quotes_kind("html", HtmlCodec())
