"""Find the fields of a task that a labeling config puts on the screen."""

import re
from collections.abc import Iterable
from xml.etree.ElementTree import Element

from crowdjury.kinds.control import Control
from crowdjury.model.questions import OBJECTS, VARIABLE, Shown

_ONE_FIELD = re.compile(r"\$([\w.\[\]-]*[\w\]])")
_SHOWING = ("value", "valuelist", "audiourl", "html", "on")


def shown_by(elements: Iterable[Element]) -> list[Shown]:
    """Each field once, under the tag of the first object that shows it, or else of the first tag."""
    found: dict[str, Shown] = {}
    for element in elements:
        tag = element.tag.lower()
        for field in _fields(element):
            if field not in found or (tag in OBJECTS and found[field].tag not in OBJECTS):
                found[field] = Shown(field, tag)
    return list(found.values())


def only_field(tag: Control | None) -> Shown | None:
    """The field that a tag shows, if it shows nothing else."""
    found = tag and _ONE_FIELD.fullmatch(tag.get("value"))
    return Shown(found[1], tag.tag) if tag and found else None


def two_sides(left: Element, right: Element) -> tuple[Shown, Shown] | None:
    """What two tags show. A field that both have, such as a prompt, belongs to neither."""
    if not (_fields(left) and _fields(right)):
        return None
    common = {*_fields(left)} & {*_fields(right)}
    return _side(left, common), _side(right, common)


def _side(element: Element, common: set[str]) -> Shown:
    own = [field for field in _fields(element) if field not in common] or _fields(element)[:1]
    template = VARIABLE.sub(lambda found: found[0] if found[1] in own else "", " ".join(_texts(element))).strip()
    return Shown(own[0], element.tag.lower(), template if len(own) > 1 else "")


def _fields(element: Element) -> list[str]:
    fields: list[str] = []
    for text in _texts(element):
        whole = _ONE_FIELD.fullmatch(text) if element.tag.lower() in OBJECTS else None
        fields += [whole[1]] if whole else VARIABLE.findall(text)
    return list(dict.fromkeys(fields))


def _texts(element: Element) -> list[str]:
    tag, given = element.tag.lower(), Control(element).attributes
    texts = [given.get(name, "") for name in _SHOWING]
    if tag == "hypertext":  # it may hold a page of HTML
        texts += [
            *element.itertext(),
            *(value for child in element.iterfind(".//*") for value in child.attrib.values()),
        ]
    elif tag != "style":
        texts.append(element.text or "")
    return [text.strip() for text in texts if "$" in text]
