"""Labeling configs for spans in HTML and in dialogues, and their results as the editor submits them."""

from typing import Any

_LABELS = '<Label value="PER"/><Label value="LOC"/>'
HTML = f"""<View><HyperTextLabels name="label" toName="page">{_LABELS}</HyperTextLabels>
<HyperText name="page" value="$page"/></View>"""
DIALOGUE = f"""<View><ParagraphLabels name="label" toName="talk">{_LABELS}</ParagraphLabels>
<Paragraphs name="talk" value="$talk" layout="dialogue"/></View>"""


def page_data(number: int) -> dict[str, str]:
    return {"page": f"<h1>😀 Ada &amp; <b>Lovelace</b></h1>\n<p>left<br>for Paris in {1800 + number}</p>"}


def in_page(node: str, offset: int, start: int, words: str, label: str) -> dict[str, Any]:
    value = {"start": node, "startOffset": offset, "end": node, "endOffset": offset + len(words), "text": words}
    value |= {"globalOffsets": {"start": start, "end": start + len(words)}, "hypertextlabels": [label]}
    return {"from_name": "label", "to_name": "page", "type": "hypertextlabels", "value": value}


LOVELACE = in_page("/h1[1]/b[1]/text()[1]", 0, 8, "Lovelace", "PER")
PARIS = in_page("/p[1]/text()[2]", 4, 26, "Paris", "LOC")


def talk_data(number: int) -> dict[str, Any]:
    return {"talk": [{"author": "A", "text": "Hello Ada"}, {"author": "B", "text": f"😀 To Paris in {1800 + number}"}]}


def in_turn(turn: int, offset: int, words: str, label: str) -> dict[str, Any]:
    value = {"start": str(turn), "end": str(turn), "startOffset": offset, "endOffset": offset + len(words)}
    value |= {"text": words, "paragraphlabels": [label]}
    return {"from_name": "label", "to_name": "talk", "type": "paragraphlabels", "value": value}


HELLO_ADA, TO_PARIS = in_turn(0, 6, "Ada", "PER"), in_turn(1, 6, "Paris", "LOC")
