"""Find what a perRegion or perItem control is asked of."""

from collections.abc import Sequence
from dataclasses import replace

from crowdjury import kinds
from crowdjury.kinds.control import Control
from crowdjury.kinds.regions.scale import with_scale_of
from crowdjury.model.questions import VARIABLE, PerPart, Question, Shown


def asked_of_parts(control: Control, question: Question, others: Sequence[Question]) -> Question | str:
    """`question` is what the control would ask of a whole task. A text says why it cannot be judged."""
    if not kinds.of(question).codec.per_part:
        return "crowdjury does not judge such a control per region or per item"
    if question.default:
        return "it is asked per region or per item, and starts with an answer filled in"
    if control.is_on("perregion"):
        tools = {name for name, each in control.named.items() if each.draws and each.targets[0] == question.to_name}
        regions = [each for each in others if each.name in tools]
        if not regions or tools - {name for each in regions for name in (each.name, *each.parts)}:
            return "it is asked per region, and not all of its regions are judged"
        drawn = {each.kind for each in regions}
        drawn -= {"boxes"} if "polygons" in drawn else set()  # whose codec reads a box too
        if len(drawn) > 1:
            return "it is asked of regions of different shapes"
        per_part = PerPart(question.kind, drawn.pop(), tuple(each.name for each in regions))
        question = with_scale_of(question, regions[0])
    else:
        target = control.named.get(question.to_name)
        if not (target and (field := VARIABLE.fullmatch(target.get("valuelist")))):
            return "it is asked per item, and its object has no valueList"
        per_part, question = PerPart(question.kind), replace(question, target=Shown(field[1], target.tag))
    # Whether it shows for one part or another does not make it a follow-up of the task.
    of_parts = {name for name, each in control.named.items() if each.is_per_part}
    conditions = tuple(each for each in question.conditions if each.control not in of_parts)
    return replace(
        question,
        kind=kinds.PARTS,
        per_part=per_part,
        conditional=bool(conditions),
        conditions=conditions,
        left=None,
        right=None,
        context=(*question.context, *filter(None, (question.left, question.right))),
    )
