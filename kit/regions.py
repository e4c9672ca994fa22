"""Labeling configs for spans, boxes and segments, and their results as the editor submits them."""

from typing import Any

from kit.crowd import Result

SPANS = """<View><Labels name="label" toName="text"><Label value="PER"/><Label value="Place" alias="LOC"/></Labels>
<Text name="text" value="$text"/></View>"""
TEXT = "😀 Ada Lovelace left London for Paris"

IMAGE, _PETS = '<Image name="image" value="$image"/>', '<Label value="cat"/><Label value="dog"/>'
BOXES = f'<View><RectangleLabels name="label" toName="image">{_PETS}</RectangleLabels>{IMAGE}</View>'
SPLIT_BOXES = f"""<View><Labels name="label" toName="image">{_PETS}</Labels>
<Rectangle name="rect" toName="image"/>{IMAGE}</View>"""
SEGMENTS = """<View><Labels name="label" toName="audio"><Label value="Speech"/><Label value="Noise"/></Labels>
<Audio name="audio" value="$audio"/></View>"""


def segment(start: float, end: float, label: str) -> dict[str, Any]:
    value = {"start": start, "end": end, "channel": 0, "labels": [label]}
    return {"from_name": "label", "to_name": "audio", "type": "labels", "value": value}


def audio_data(number: int) -> dict[str, str]:
    """A recording of 3.8 s that comes with Label Studio."""
    return {"audio": f"/static/samples/game.wav?{number}"}


def span(words: str, *labels: str, text: str = TEXT) -> dict[str, Any]:
    start = text.index(words)
    value = {"start": start, "end": start + len(words), "text": words, "labels": list(labels)}
    return {"from_name": "label", "to_name": "text", "type": "labels", "value": value}


ADA, LONDON, PARIS = span("Ada Lovelace", "PER"), span("London", "LOC"), span("Paris", "LOC")


def text_data(number: int) -> dict[str, str]:
    return {"text": f"{TEXT} in {1800 + number}"}


def image_data(number: int) -> dict[str, str]:
    return {"image": f"s3://pets/{number}.png"}


def box_item(control: str, tag: str, x: float, size: tuple[int, int] = (400, 200), **more: Any) -> dict[str, Any]:
    value = {"x": x, "y": 10, "width": 20.5, "height": 40, "rotation": 0} | more
    image = {"original_width": size[0], "original_height": size[1], "image_rotation": 0}
    return image | {"id": f"at{x * 100:.0f}", "from_name": control, "to_name": "image", "type": tag, "value": value}


def box(x: float, label: str, **more: Any) -> Result:
    return [box_item("label", "rectanglelabels", x, rectanglelabels=[label], **more)]


def split_box(x: float, label: str) -> Result:
    return [box_item("rect", "rectangle", x), box_item("label", "labels", x, labels=[label])]
