"""Find the questions that we can judge in a labeling config."""

import re
from dataclasses import replace
from typing import Any
from xml.etree.ElementTree import Element, ParseError

from defusedxml import DefusedXmlException, ElementTree

from crowdjury import kinds
from crowdjury.errors import UserError
from crowdjury.kinds.control import Control
from crowdjury.kinds.parts.form import asked_of_parts
from crowdjury.labelstudio.shown import only_field, shown_by, two_sides
from crowdjury.model.fields import twin_fields
from crowdjury.model.questions import OBJECTS, Condition, Form, Question, Shown

MAX_XML_BYTES = 5_000_000
MAX_XML_DEPTH = 200

_PRICE = re.compile(r"\$\d+\b")


def parse_config(xml: str) -> Form:
    controls = [(Control(element), [*map(Control, ancestors)]) for element, ancestors in _walk(_parse(xml))]
    named = {control.get("name"): control for control, _ in controls if "name" in control.attributes}
    shown = shown_by(control.element for control, _ in controls)
    asking = [
        (Control(each.element, named), up) for each, up in controls if {"name", "toname"} <= each.attributes.keys()
    ]
    read = [(control, _question(control, ancestors, named, shown)) for control, ancestors in asking]
    others = [found for _, found in read if isinstance(found, Question)]
    questions, unjudged, warnings = [], [], []
    for control, found in read:
        if isinstance(found, Question):
            found = replace(found, default=_default(control, found))
            found = asked_of_parts(control, found, others) if control.is_per_part else found
        if isinstance(found, str):
            unjudged.append((control.get("name"), found))
        else:
            questions.append(found)
            warnings += _warnings(control, found)
    unjudged = [(name, why) for name, why in unjudged if not any(name in each.parts for each in questions)]
    tags = {control.get("name"): control.tag for control, _ in asking}
    form = kinds.with_optional_aside(Form(tuple(questions), tuple(unjudged), tuple(warnings)), tags)
    return replace(form, unjudged=tuple(sorted(form.unjudged, key=lambda each: [*tags].index(each[0]))))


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


def _question(
    control: Control, ancestors: list[Control], named: dict[str, Control], shown: list[Shown]
) -> Question | str:
    """The first kind that can judge the control has it. If none can, the first one's reason is given."""
    if any(parent.tag == "repeater" for parent in ancestors):
        return "it is inside a Repeater"
    if not (readers := [kind for kind in kinds.every() if control.tag in kind.codec.types]):
        return f"crowdjury does not judge {control.element.tag} controls"
    left, right = _sides(control, named) or (None, None)
    on_a_side = {field for side in (left, right) if side for field in side.fields}
    rules = [*ancestors, control]
    found = [
        kind.codec.configure(
            control,
            Question(
                name=control.get("name"),
                kind=kind.name,
                type=control.tag,
                to_name=control.targets[0],
                left=left,
                right=right,
                context=tuple(each for each in shown if each.field not in on_a_side),
                conditional=any({"visiblewhen", "whenchoicevalue"} & rule.attributes.keys() for rule in rules),
                options=control.offered,
                conditions=tuple(condition for rule in rules if (condition := _condition(rule, named))),
                from_config=True,
                attributes=control.attributes,
                target=only_field(named.get(control.targets[0])),
            ),
        )
        for kind in readers
    ]
    return next((each for each in found if isinstance(each, Question)), found[0])


def _condition(rule: Control, named: dict[str, Control]) -> Condition | None:
    when, control, values = map(rule.get, ("visiblewhen", "whentagname", "whenchoicevalue"))
    if values and not when:  # the editor then looks for that one value, in every control
        return Condition("", (values,))
    if when not in ("choice-selected", "choice-unselected"):
        return None
    stored = {option.get("value"): option.stored for option in named[control].options} if control in named else {}
    choices = tuple(stored.get(value, value) for value in values.split(",") if value)
    return Condition(control, choices, selected=when == "choice-selected")


def _sides(control: Control, named: dict[str, Control]) -> tuple[Shown, Shown] | None:
    """The two things that are shown side by side, if there seem to be two."""
    if len(targets := control.targets) == 2:
        return two_sides(*(named[name].element for name in targets)) if {*targets} <= named.keys() else None
    # Nothing ties a choice to an object, so go by the choices' own text, by count, or by names such as answer1.
    objects = [each.element for each in named.values() if each.tag in OBJECTS and shown_by([each.element])]
    for tags in ([option.element for option in control.options if shown_by([option.element])], objects):
        if len(tags) == 2:
            return two_sides(*tags)
    owners = {each.field: tag for tag in objects for each in shown_by([tag])}
    twins = {(owners[left], owners[right]) for left, right in twin_fields(owners) if owners[left] is not owners[right]}
    return two_sides(*twins.pop()) if len(twins) == 1 else None


def _default(control: Control, question: Question) -> str:
    """The editor submits a preselected choice and a Number's defaultValue. It only shows a Rating's."""
    paths = control.preselected()
    values: list[Any] = [[path[-1] for path in paths], paths, [path[-1] for path in paths[:1]]] if paths else []
    values += [control.get("defaultvalue")] if control.tag == "number" else []
    read = (kinds.of(question).codec.read(question, [{question.type: value}]) for value in values)
    return next(filter(None, read), "")


def _warnings(control: Control, question: Question) -> list[str]:
    name, attribute = question.name, 'selected="true"' if control.options else "defaultValue"
    prices = [option.stored for option in control.options if not option.get("alias") and _PRICE.search(option.stored)]
    default = (
        f"{name!r} starts with {question.default!r} selected, and the editor submits that. From people who often "
        f"leave it when it is wrong, it does not count. To get a vote from everybody, remove {attribute}."
    )
    return ([default] if question.default else []) + [
        f"Label Studio takes the $ in the choice {choice!r} of {name!r} for a field, and so saves other words. "
        "Put a space after the $."
        for choice in prices[:1]
    ]
