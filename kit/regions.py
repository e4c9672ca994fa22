"""Labeling configs for the kinds that mark regions, and their results as the editor submits them."""

from datetime import date, timedelta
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


_MOVES = '<Label value="Run"/><Label value="Walk"/>'
SERIES = f"""<View><TimeSeriesLabels name="label" toName="ts">{_MOVES}</TimeSeriesLabels>
<TimeSeries name="ts" valueType="json" value="$series" timeColumn="time"><Channel column="speed"/></TimeSeries>
</View>"""
DATED_SERIES = SERIES.replace('timeColumn="time"', 'timeColumn="day" timeFormat="%d/%m/%Y"')
FRAMES = f"""<View><TimelineLabels name="label" toName="video">{_MOVES}</TimelineLabels>
<Video name="video" value="$video"/></View>"""
KEYPOINTS = f"""<View><KeyPointLabels name="points" toName="image"><Label value="nose"/><Label value="tail"/>
</KeyPointLabels>{IMAGE}</View>"""
PAGES = BOXES.replace('value="$image"', 'valueList="$pages"')


def day(number: int) -> str:
    return f"{date(2024, 1, 1) + timedelta(number):%d/%m/%Y}"


def series_data(number: int) -> dict[str, Any]:
    times = range(100)
    return {"series": {"time": [*times], "day": [*map(day, times)], "speed": [number + at % 7 for at in times]}}


def stretch(start: float | str, end: float | str, label: str) -> dict[str, Any]:
    value = {"start": start, "end": end, "instant": start == end, "timeserieslabels": [label]}
    return {"from_name": "label", "to_name": "ts", "type": "timeserieslabels", "value": value}


def video_data(number: int) -> dict[str, str]:
    """A video that comes with Label Studio."""
    return {"video": f"/static/samples/opossum_snow.mp4?{number}"}


def frames(first: int, last: int, label: str) -> dict[str, Any]:
    value = {"ranges": [{"start": first, "end": last}], "timelinelabels": [label]}
    return {"from_name": "label", "to_name": "video", "type": "timelinelabels", "value": value}


def point(x: float, y: float, label: str) -> dict[str, Any]:
    value = {"x": x, "y": y, "width": 0.5, "keypointlabels": [label]}
    return box_item("points", "keypointlabels", x) | {"value": value}


def pages_data(number: int) -> dict[str, list[str]]:
    return {"pages": [f"s3://pets/{number}-{page}.png" for page in range(3)]}


def box_on(page: int, x: float, label: str, size: tuple[int, int] = (400, 200)) -> dict[str, Any]:
    return box(x, label, size=size)[0] | {"item_index": page, "id": f"at{x * 100:.0f}on{page}"}
