"""Turn a Matplotlib figure into SVG that can stand in a page under a strict Content-Security-Policy."""

import io
import re
import threading
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple
from xml.etree import ElementTree

from markupsafe import Markup

# Stand-ins for the style sheet's colours, which differ between the light and the dark theme.
INK, MUTED, LINE, CARD, ACCENT, WARN = (f"#00000{digit}" for digit in range(1, 7))
_COLOURS = {INK: "ink", MUTED: "muted", LINE: "line", CARD: "card", ACCENT: "accent", WARN: "warn-mark"}
_STYLE = {
    "svg.fonttype": "none",
    "font.size": 9.5,
    "text.color": INK,
    "axes.labelcolor": MUTED,
    "axes.edgecolor": LINE,
    "axes.axisbelow": True,
    "grid.color": LINE,
    "xtick.color": MUTED,
    "ytick.color": MUTED,
    "xtick.major.size": 0,
    "ytick.major.size": 0,
    "xtick.major.pad": 7,
    "ytick.major.pad": 5,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.spines.left": False,
}
_drawing = threading.Lock()  # Matplotlib's settings are global


class Words(NamedTuple):
    """For the artist with a given gid. People's words are put in afterwards: Matplotlib would read $ as maths."""

    text: str = ""
    tooltip: str = ""
    link: str | None = None


def draw(
    name: str, about: str, inches: tuple[float, float], plot: Callable[[Any], Mapping[str, Words] | None]
) -> Markup:
    """`plot` draws on the axes that it is given. `name` must be the chart's alone in its page."""
    import matplotlib
    from matplotlib.figure import Figure

    width, height = inches
    with _drawing, matplotlib.rc_context({**_STYLE, "svg.hashsalt": name}):  # type: ignore[dict-item]
        figure = Figure(inches)
        words = plot(figure.add_axes((0.65 / width, 0.5 / height, 1 - 0.85 / width, 1 - 0.72 / height))) or {}
        metadata = dict.fromkeys(["Creator", "Date", "Format", "Type"])
        figure.savefig(output := io.BytesIO(), format="svg", transparent=True, metadata=metadata)
    root = ElementTree.fromstring(output.getvalue())
    for element in list(root.iter()):
        _tidy(element)
    for group in list(root.iter("g")):
        if found := words.get(group.attrib.pop("id", "")):
            _put(found, group)
    root.attrib = {"viewBox": root.attrib["viewBox"], "class": "chart", "role": "img", "aria-label": about}
    return Markup(ElementTree.tostring(root, encoding="unicode"))


def _tidy(element: ElementTree.Element) -> None:
    """HTML needs no namespaces, and the policy allows no inline style."""
    element[:] = [child for child in element if not child.tag.endswith("style")]
    element.tag, element.tail = element.tag.rpartition("}")[2], None
    element.text = element.text and element.text.strip()
    element.attrib = {name.rpartition("}")[2]: value for name, value in element.attrib.items()}
    for name, value in re.findall(r"([\w-]+): ([^;]+)", element.attrib.pop("style", "")):
        if not name.startswith("font"):  # the style sheet chooses the font
            element.set(name, f"var(--{_COLOURS[value]})" if value in _COLOURS else value)


def _put(words: Words, group: ElementTree.Element) -> None:
    for text in group.iter("text"):
        text.text = words.text
    if words.tooltip:
        ElementTree.SubElement(group, "title").text = words.tooltip
    if words.link:  # the table beside the chart has the same links for the keyboard
        group.tag, group.attrib = "a", {"href": words.link, "tabindex": "-1"}
