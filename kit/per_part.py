"""Labeling configs that ask about each region or item, and their results as the editor submits them."""

from typing import Any

from kit.crowd import Result
from kit.regions import box_item

POSE = """<Choices name="about" toName="{}" {}="true">
<Choice value="sitting" hotkey="s"/><Choice value="lying" hotkey="l"/></Choices>"""
STARS = '<Rating name="about" toName="{}" {}="true"/>'
MARKS = POSE.replace("<Choices", '<Choices choice="multiple"')
WORDS = '<TextArea name="about" toName="{}" {}="true" maxSubmissions="1"/>'
GALLERY = '<View><Image name="image" valueList="$images"/></View>'


class Typed(str):
    """An answer that is a text, and no choice."""


Answer = str | int | list[str]


def asking(config: str, control: str, target: str, per: str = "perRegion") -> str:
    """The config with one more control, before its others."""
    return config.replace("<View>", f"<View>{control.format(target, per)}", 1)


def about(region: Result, answer: Answer) -> Result:
    """A region's items, and one with an answer about it."""
    item = region[0]
    place = {key: value for key, value in item["value"].items() if not key.endswith("labels")}
    region = [each | {"id": str(hash(str([place, item.get("item_index")])))} for each in region]
    return [*region, region[0] | _answer(answer, place)]


def about_item(index: int, answer: Answer) -> Result:
    return [{"id": f"item{index}", "to_name": "image", "item_index": index} | _answer(answer, {})]


def gallery_data(number: int) -> dict[str, list[str]]:
    return {"images": [f"s3://pets/{number}-{index}.png" for index in range(3)]}


def _answer(answer: Answer, place: dict[str, Any]) -> dict[str, Any]:
    if isinstance(answer, Typed):
        return {"from_name": "about", "type": "textarea", "value": place | {"text": [str(answer)]}}
    tag, given = "rating" if isinstance(answer, int) else "choices", [answer] if isinstance(answer, str) else answer
    return {"from_name": "about", "type": tag, "value": place | {tag: given}}


def ocr_box(x: float, label: str, text: str) -> Result:
    """A region of Label Studio's OCR template: an item for its tool, one for its label, and one for its text."""
    return _ocr_region(box_item("bbox", "rectangle", x), label, text)


def ocr_polygon(x: float, label: str, text: str) -> Result:
    points = [[x, 11], [x + 20, 9], [x + 21, 49], [x + 1, 51]]
    return _ocr_region(box_item("poly", "polygon", x) | {"value": {"points": points, "closed": True}}, label, text)


def _ocr_region(drawn: dict[str, Any], label: str, text: str) -> Result:
    more = (("label", "labels", {"labels": [label]}), ("transcription", "textarea", {"text": [text]}))
    return [
        drawn,
        *(drawn | {"from_name": name, "type": tag, "value": drawn["value"] | own} for name, tag, own in more),
    ]
