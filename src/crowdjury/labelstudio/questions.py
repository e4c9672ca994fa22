"""Find the questions that we can judge in a labeling config."""

import re
from dataclasses import dataclass
from typing import Literal
from xml.etree.ElementTree import Element, ParseError

from defusedxml import DefusedXmlException, ElementTree

from crowdjury.errors import UserError
from crowdjury.labelstudio.fields import twin_fields
from crowdjury.labelstudio.shown import OBJECTS, VARIABLE, Shown, attributes, shown_by, two_sides

__all__ = ["MAX_XML_BYTES", "Condition", "Form", "Question", "Shown", "parse_config"]

MAX_XML_BYTES = 5_000_000
MAX_XML_DEPTH = 200

_PRICE = re.compile(r"\$\d+\b")


@dataclass(frozen=True)
class Condition:
    """A follow-up is shown only while one of `choices` is selected in `control` (or none, if not `selected`)."""

    control: str  # "" for any control
    choices: tuple[str, ...]  # as results store them; empty for any choice
    selected: bool = True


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
    conditions: tuple[Condition, ...] = ()  # all must hold; a follow-up that depends on a region has none
    from_config: bool = False  # so the sides and the context are all that was shown


@dataclass(frozen=True)
class Form:
    """A labeling config, as far as we care."""

    questions: tuple[Question, ...]
    unjudged: tuple[tuple[str, str], ...] = ()  # (control, why we cannot judge it)
    warnings: tuple[str, ...] = ()  # what in the config may mislead


def parse_config(xml: str) -> Form:
    elements = _walk(_parse(xml))
    named = {attributes(element)["name"]: element for element, _ in elements if "name" in attributes(element)}
    objects = {name: tag for name, tag in named.items() if tag.tag.lower() in OBJECTS and shown_by([tag])}
    shown = shown_by(element for element, _ in elements)
    questions, unjudged, warnings = [], [], []
    for element, ancestors in elements:
        given = attributes(element)
        if "name" not in given or "toname" not in given:
            continue
        if why := _cannot_judge(element, ancestors):
            unjudged.append((given["name"], why))
        else:
            questions.append(_question(element, ancestors, named, _sides(element, named, objects), shown))
            warnings += _warnings(element)
    return Form(tuple(questions), tuple(unjudged), tuple(warnings))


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


def _options(control: Element) -> list[Element]:
    """A control's Choice tags, without those of a follow-up inside it."""
    found = []
    for child in control:
        if child.tag.lower() != "choices":
            found += [child, *_options(child)] if child.tag.lower() == "choice" else _options(child)
    return found


def _stored(option: Element) -> str:
    # Label Studio stores a choice's alias in place of its value.
    return attributes(option).get("alias") or attributes(option).get("value", "")


def _choices(element: Element) -> tuple[str, ...]:
    return tuple(dict.fromkeys(filter(None, map(_stored, _options(element)))))


def _unaliased(element: Element) -> list[str]:
    return [_stored(option) for option in _options(element) if not attributes(option).get("alias")]


def _targets(element: Element) -> list[str]:
    return [name.strip() for name in attributes(element)["toname"].split(",")]


def _cannot_judge(element: Element, ancestors: tuple[Element, ...]) -> str | None:
    given, tag = attributes(element), element.tag.lower()
    if any(parent.tag.lower() == "repeater" for parent in ancestors):
        return "it is inside a Repeater"
    if tag == "pairwise":
        return None if len(_targets(element)) == 2 else "its toName does not name two objects"
    if tag != "choices":
        return f"{element.tag} is neither Choices nor Pairwise"
    if given.get("choice", "").lower() == "multiple":
        return "it allows several choices"
    if "true" in (given.get("perregion", "").lower(), given.get("peritem", "").lower()):
        return "it is asked per region or per item"
    if given.get("allownested", "").lower() == "true":
        return "its choices are nested"
    if "$" in given.get("value", ""):
        return "its choices differ from task to task"
    if any(map(VARIABLE.search, _unaliased(element))):
        return "its choices differ from task to task, and have no alias"
    return None if len(_choices(element)) > 1 else "it has fewer than two choices"


def _question(
    element: Element,
    ancestors: tuple[Element, ...],
    named: dict[str, Element],
    sides: tuple[Shown, Shown] | None,
    shown: list[Shown],
) -> Question:
    pairwise = element.tag.lower() == "pairwise"
    left, right = sides or (None, None)
    on_a_side = {field for side in sides or () for field in side.fields}
    rules = [attributes(part) for part in (*ancestors, element)]
    return Question(
        name=attributes(element)["name"],
        kind="pairwise" if pairwise else "choices",
        to_name=_targets(element)[0],
        choices=() if pairwise else _choices(element),
        left=left,
        right=right,
        context=tuple(each for each in shown if each.field not in on_a_side),
        conditional=any("visiblewhen" in rule or "whenchoicevalue" in rule for rule in rules),
        since=1 if pairwise or _judged_at_first(element) else 2,
        conditions=tuple(found for rule in rules if (found := _condition(rule, named))),
        from_config=True,
    )


def _judged_at_first(element: Element) -> bool:
    """The first release read only lower-case attributes of a Choice, and took any leading $ for a field."""
    options = (child for child in element.iter() if child.tag.lower() == "choice")
    choices = set(filter(None, (option.get("alias") or option.get("value") for option in options)))
    return len(choices) > 1 and not any(choice.startswith("$") for choice in choices)


def _condition(rule: dict[str, str], named: dict[str, Element]) -> Condition | None:
    when, control, values = (rule.get(name, "") for name in ("visiblewhen", "whentagname", "whenchoicevalue"))
    if values and not when:  # the editor then looks for that one value, in every control
        return Condition("", (values,))
    if when not in ("choice-selected", "choice-unselected"):
        return None
    options = _options(named[control]) if control in named else []
    stored = {attributes(option).get("value"): _stored(option) for option in options}
    choices = tuple(stored.get(value, value) for value in values.split(",") if value)
    return Condition(control, choices, selected=when == "choice-selected")


def _sides(element: Element, named: dict[str, Element], objects: dict[str, Element]) -> tuple[Shown, Shown] | None:
    if len(targets := _targets(element)) == 2:
        return two_sides(named[targets[0]], named[targets[1]]) if {*targets} <= named.keys() else None
    # Nothing ties a choice to an object, so go by the choices' own text, by count, or by names such as answer1.
    for tags in ([option for option in _options(element) if shown_by([option])], list(objects.values())):
        if len(tags) == 2:
            return two_sides(*tags)
    owners = {each.field: tag for tag in objects.values() for each in shown_by([tag])}
    twins = {(owners[left], owners[right]) for left, right in twin_fields(owners) if owners[left] is not owners[right]}
    return two_sides(*twins.pop()) if len(twins) == 1 else None


def _warnings(element: Element) -> list[str]:
    name = attributes(element)["name"]
    preselected = [_stored(option) for option in _options(element) if attributes(option).get("selected") == "true"]
    prices = [choice for choice in _unaliased(element) if _PRICE.search(choice)]
    return [
        f"{name!r} starts with {choice!r} selected, so whoever submits without choosing seems to vote for it. "
        'Remove selected="true" from the labeling config.'
        for choice in preselected
    ] + [
        f"Label Studio takes the $ in the choice {choice!r} of {name!r} for a field, and so saves other words. "
        "Put a space after the $."
        for choice in prices[:1]
    ]
