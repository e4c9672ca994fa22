"""Find the questions that we can judge in a labeling config."""

import re
from dataclasses import dataclass
from typing import Literal
from xml.etree.ElementTree import Element, ParseError

from defusedxml import DefusedXmlException, ElementTree

from crowdjury.errors import UserError
from crowdjury.labelstudio.fields import twin_fields

MAX_XML_BYTES = 5_000_000
MAX_XML_DEPTH = 200

_FIELD = re.compile(r"\$([\w.\[\]-]*[\w\]])")
_OBJECTS = {"text", "hypertext", "image", "audio", "audioplus", "video", "paragraphs", "table", "list", "pdf", "chat"}
_OBJECTS |= {"timeseries", "markdown"}


@dataclass(frozen=True)
class Shown:
    """Something that an annotator sees, and the field of the task's data that it comes from."""

    field: str
    tag: str = "text"  # in lower case: text, image, hypertext, audio...


@dataclass(frozen=True)
class Question:
    """One control that we can judge."""

    name: str
    kind: Literal["choices", "pairwise"]
    to_name: str = ""  # the object that a prediction points at
    choices: tuple[str, ...] = ()  # empty when unknown, as in a file that comes without its labeling config
    left: Shown | None = None
    right: Shown | None = None
    context: tuple[Shown, ...] = ()  # what is shown besides the two sides, such as a prompt
    conditional: bool = False  # shown only after certain other answers
    since: int = 1  # 2 for a control that the first release did not judge


@dataclass(frozen=True)
class Form:
    """A labeling config, as far as we care."""

    questions: tuple[Question, ...]
    unjudged: tuple[tuple[str, str], ...] = ()  # (control, why we cannot judge it)
    warnings: tuple[str, ...] = ()  # what in the config may mislead


def parse_config(xml: str) -> Form:
    elements = _walk(_parse(xml))
    objects = {
        element.get("name", ""): Shown(found[1], element.tag.lower())
        for element, _ in elements
        if element.tag.lower() in _OBJECTS and (found := _FIELD.search(element.get("value", "")))
    }
    questions, unjudged = [], []
    for element, ancestors in elements:
        attributes = _attributes(element)
        if "name" not in attributes or "toname" not in attributes:
            continue
        if why := _cannot_judge(element, ancestors):
            unjudged.append((attributes["name"], why))
        else:
            questions.append(_question(element, ancestors, objects))
    return Form(tuple(questions), tuple(unjudged))


def _parse(xml: str) -> Element:
    if len(xml) > MAX_XML_BYTES:
        raise UserError(f"The labeling config is over the limit of {MAX_XML_BYTES:,} characters.")
    try:
        return ElementTree.fromstring(xml.strip(), forbid_dtd=True)
    except DefusedXmlException:
        raise UserError("The labeling config has a DOCTYPE or an entity. Remove it.") from None
    except ParseError as error:
        raise UserError(f"The labeling config is not valid XML: {error}.") from None


def _walk(element: Element, ancestors: tuple[Element, ...] = ()) -> list[tuple[Element, tuple[Element, ...]]]:
    if len(ancestors) > MAX_XML_DEPTH:
        raise UserError(f"The labeling config is nested deeper than the limit of {MAX_XML_DEPTH}.")
    found = [(element, ancestors)]
    for child in element:
        found += _walk(child, (*ancestors, element))
    return found


def _attributes(element: Element) -> dict[str, str]:
    return {key.lower(): value for key, value in element.attrib.items()}


def _choices(element: Element) -> tuple[str, ...]:
    # Label Studio stores a choice's alias in place of its value.
    options = (child for child in element.iter() if child.tag.lower() == "choice")
    return tuple(dict.fromkeys(filter(None, (child.get("alias") or child.get("value") for child in options))))


def _targets(element: Element) -> list[str]:
    return [name.strip() for name in _attributes(element)["toname"].split(",")]


def _cannot_judge(element: Element, ancestors: tuple[Element, ...]) -> str | None:
    attributes, tag = _attributes(element), element.tag.lower()
    if any(parent.tag.lower() == "repeater" for parent in ancestors):
        return "it is inside a Repeater"
    if tag == "pairwise":
        return None if len(_targets(element)) == 2 else "its toName does not name two objects"
    if tag != "choices":
        return f"{element.tag} is neither Choices nor Pairwise"
    if attributes.get("choice", "").lower() == "multiple":
        return "it allows several choices"
    if "true" in (attributes.get("perregion", "").lower(), attributes.get("peritem", "").lower()):
        return "it is asked per region or per item"
    if attributes.get("allownested", "").lower() == "true":
        return "its choices are nested"
    if "$" in attributes.get("value", "") or any(choice.startswith("$") for choice in _choices(element)):
        return "its choices differ from task to task"
    return None if len(_choices(element)) > 1 else "it has fewer than two choices"


def _question(element: Element, ancestors: tuple[Element, ...], objects: dict[str, Shown]) -> Question:
    targets = _targets(element)
    pairwise = element.tag.lower() == "pairwise"
    sides = targets if pairwise or len(targets) == 2 else _likely_sides(objects)
    left, right = (objects.get(name) for name in sides or ("", ""))
    return Question(
        name=_attributes(element)["name"],
        kind="pairwise" if pairwise else "choices",
        to_name=targets[0],
        choices=() if pairwise else _choices(element),
        left=left if right else None,
        right=right if left else None,
        context=tuple(shown for name, shown in objects.items() if not (left and right and name in sides)),
        conditional=any("visiblewhen" in _attributes(part) for part in (*ancestors, element)),
    )


def _likely_sides(objects: dict[str, Shown]) -> list[str]:
    """Nothing ties a choice to an object, so go by count, or by names such as answer1 and answer2."""
    if len(objects) == 2:
        return list(objects)
    names = {shown.field: name for name, shown in objects.items()}
    twins = twin_fields(names)
    return [names[field] for field in twins[0]] if len(twins) == 1 else []
