"""What a project asks, and what it shows to those who answer."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from crowdjury.model.fields import field_value, item_name, plain

# As Label Studio's editor finds them, less "$5" and a full stop that ends a sentence.
VARIABLE = re.compile(r"\$(?!\d+\b)(\w+(?:\.\w+|\[\d+\])*)", re.ASCII)
OBJECTS = {"text", "hypertext", "image", "audio", "audioplus", "video", "paragraphs", "table", "list", "pdf", "chat"}
OBJECTS |= {"timeseries", "markdown"}
NOTE = "it is a comment box"  # a reason for not judging a control, and one that needs no mention

_SERIAL = re.compile(r"(task|pair|row|comparison)?(id|uuid|index|idx)|(task|pair|row)(no|number)")


@dataclass(frozen=True)
class Shown:
    """Something that an annotator sees, and the field of the task's data that it comes from."""

    field: str
    tag: str = "text"  # in lower case: text, image, hypertext, audio, header...
    template: str = ""  # for a side made of several fields, such as "$title1: $body1"; `field` is the first

    @property
    def fields(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(VARIABLE.findall(self.template))) or (self.field,)

    @property
    def is_serial(self) -> bool:
        """Whether this is only the task's own number in a header, which changes nothing that is asked."""
        return self.tag == "header" and bool(_SERIAL.fullmatch(plain(self.field)))


@dataclass(frozen=True)
class Condition:
    """A follow-up is shown only while one of `choices` is selected in `control` (or none, if not `selected`)."""

    control: str  # "" for any control
    choices: tuple[str, ...]  # as results store them; empty for any choice
    selected: bool = True


@dataclass(frozen=True)
class PerPart:
    """How a question is asked of each region, or of each item of a list."""

    kind: str  # of the answer about one part
    regions_kind: str = ""  # "" for items
    regions: tuple[str, ...] = ()  # the questions that mark them
    tolerance: float = 0  # of the answer about one part, once it has been judged


@dataclass(frozen=True)
class Question:
    """One control that we can judge."""

    name: str
    kind: str  # its name in the table of kinds
    type: str  # of its result items: the control's tag, in lower case
    to_name: str = ""  # the object that a prediction points at
    choices: tuple[str, ...] = ()  # empty when unknown, as in a file that comes without its labeling config
    left: Shown | None = None
    right: Shown | None = None
    context: tuple[Shown, ...] = ()  # what is shown besides the two sides, such as a prompt
    conditional: bool = False  # shown only after certain other answers
    conditions: tuple[Condition, ...] = ()  # all must hold; a follow-up that depends on a region has none
    from_config: bool = False  # so the sides and the context are all that was shown
    attributes: dict[str, str] = field(default_factory=dict, hash=False)  # of its tag, named in lower case
    target: Shown | None = None  # what `to_name` shows, if that is one field and nothing else
    parts: tuple[str, ...] = ()  # other controls whose items only repeat part of its answer
    options: tuple[str, ...] = ()  # every Choice or Label in it, however nested; empty if they come from elsewhere
    default: str = ""  # the answer that the editor submits if nobody touches the control
    per_part: PerPart | None = None
    task_choices: str = ""  # if its choices differ from task to task: the config's own Choice tags, as a JSON list

    # Known once it has been judged.
    classes: tuple[str, ...] = ()  # the choices after `label_map`, or else those seen in the votes
    tolerance: float = 0  # an answer at most this far from another agrees with it
    per_task: bool = True  # a task's verdict comes from its own votes alone
    ranked: bool = False  # its items are in `Judgement.ranking`
    usual_error: float = 0  # of one annotator, where a kind prices its votes by that
    open_ended: bool = False  # many answers are right, as for a caption, so more votes would bring no agreement


@dataclass(frozen=True)
class Form:
    """A labeling config, as far as we care."""

    questions: tuple[Question, ...]
    unjudged: tuple[tuple[str, str], ...] = ()  # (control, why we cannot judge it)
    warnings: tuple[str, ...] = ()  # what in the config may mislead
    optional: tuple[Question, ...] = ()  # of the unjudged controls, those that the policy may ask us to judge


def shown_value(data: Mapping[str, Any], shown: Shown) -> Any:
    """What a task shows there: a field's value, or the text that several make up."""
    if not shown.template or all(field_value(data, name) is None for name in shown.fields):
        return field_value(data, shown.field)
    return VARIABLE.sub(lambda found: item_name(field_value(data, found[1])) or "", shown.template)
