"""Labeling configs that ask about each region or item, and their results as the editor submits them."""

from typing import Any

from kit.crowd import Result

POSE = """<Choices name="about" toName="{}" {}="true">
<Choice value="sitting" hotkey="s"/><Choice value="lying" hotkey="l"/></Choices>"""
STARS = '<Rating name="about" toName="{}" {}="true"/>'
GALLERY = '<View><Image name="image" valueList="$images"/></View>'


def asking(config: str, control: str, target: str, per: str = "perRegion") -> str:
    """The config with one more control, before its others."""
    return config.replace("<View>", f"<View>{control.format(target, per)}", 1)


def about(region: Result, answer: str | int) -> Result:
    """A region's items, and one with a choice or a rating of it."""
    item = region[0]
    place = {key: value for key, value in item["value"].items() if not key.endswith("labels")}
    region = [each | {"id": str(hash(str(place)))} for each in region]
    return [*region, region[0] | _answer(answer, place)]


def about_item(index: int, answer: str | int) -> Result:
    return [{"id": f"item{index}", "to_name": "image", "item_index": index} | _answer(answer, {})]


def gallery_data(number: int) -> dict[str, list[str]]:
    return {"images": [f"s3://pets/{number}-{index}.png" for index in range(3)]}


def _answer(answer: str | int, place: dict[str, Any]) -> dict[str, Any]:
    tag, given = ("choices", [answer]) if isinstance(answer, str) else ("rating", answer)
    return {"from_name": "about", "type": tag, "value": place | {tag: given}}
