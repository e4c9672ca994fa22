"""One tag of a labeling config, read as Label Studio's editor reads it."""

from collections.abc import Mapping
from typing import Any
from xml.etree.ElementTree import Element

from crowdjury.model.questions import VARIABLE, Question

# The keys of a result's value that mean something to the editor, besides those that end in "labels".
_EDITOR_KEYS = {"choices", "datetime", "item_index", "number", "ranker", "rating", "selected", "sequence", "taxonomy"}
_EDITOR_KEYS |= {"text"}
# The controls that draw on an image, and take their label from a Labels control.
TOOLS = {"bitmask", "brush", "ellipse", "keypoint", "magicwand", "polygon", "rectangle", "vector"}


class Control:
    """The editor ignores the letter case of tags and of attributes' names."""

    def __init__(self, element: Element, named: Mapping[str, "Control"] | None = None) -> None:
        self.element, self.tag = element, element.tag.lower()
        self.named = named or {}  # all the tags of its config that have a name
        self.attributes = {key.lower(): value for key, value in element.attrib.items()}

    def get(self, attribute: str) -> str:
        return self.attributes.get(attribute, "")

    def is_on(self, attribute: str) -> bool:
        return self.get(attribute).lower() == "true"

    @property
    def is_per_part(self) -> bool:
        return self.is_on("perregion") or self.is_on("peritem")

    @property
    def draws(self) -> bool:
        """Whether it makes regions."""
        return self.tag in TOOLS or self.tag.endswith("labels") or self.is_on("labeling")

    @property
    def targets(self) -> list[str]:
        return [name.strip() for name in self.get("toname").split(",")]

    @property
    def stored(self) -> str:
        """What a result holds for this option: its alias in place of its value."""
        return self.get("alias") or self.get("value")

    @property
    def options(self) -> list["Control"]:
        """Its Choice tags, without those of a follow-up inside it."""
        found = []
        for child in map(Control, self.element):
            if child.tag != "choices":
                found += [child, *child.options] if child.tag == "choice" else child.options
        return found

    @property
    def offered(self) -> tuple[str, ...]:
        """What results may hold for its Choice or Label tags. Empty if a task, a server or a person can add others."""
        labels = [each for each in map(Control, self.element.iter()) if each.tag == "label"]
        names = dict.fromkeys(each.stored for each in (*self.options, *labels))
        fixed = not (
            self.get("value") or self.get("apiurl") or self.is_on("legacy") or any(map(VARIABLE.search, names))
        )
        return tuple(filter(None, names)) if fixed else ()

    def preselected(self, above: tuple[str, ...] = ()) -> list[list[str]]:
        """The path to each of its choices that starts selected."""
        found = []
        for child in map(Control, self.element):
            path = (*above, child.stored) if child.tag == "choice" else above
            found += [list(path)] if child.tag == "choice" and child.is_on("selected") else []
            found += child.preselected(path) if child.tag != "choices" else []
        return found


def blank_value(question: Question, valid: dict[str, Any]) -> dict[str, Any]:
    """A value that fills nothing in, for a control that has no such value of its own.

    Label Studio's validation demands a `valid` one. It also takes it under the control's name, where the editor does
    not look.
    """
    return {} if question.name in _EDITOR_KEYS or question.name.endswith("labels") else {question.name: valid}
