import pytest
import yaml

from crowdjury.errors import UserError
from crowdjury.labelstudio.questions import MAX_XML_BYTES, Shown, parse_config
from demo.studio import PROGRAM

YES_NO = '<Choice value="Yes"/><Choice value="No"/>'


def stock_template(name):
    (path,) = PROGRAM.parent.parent.glob(f"lib/*/site-packages/label_studio/annotation_templates/*/{name}/config.yml")
    return parse_config(yaml.safe_load(path.read_text())["config"])


def test_label_studios_own_templates_need_no_settings():
    (rlhf,) = stock_template("human-feedback-collection").questions
    assert (rlhf.kind, rlhf.to_name) == ("pairwise", "answer1")
    assert (rlhf.left, rlhf.right, rlhf.context) == (Shown("answer1"), Shown("answer2"), (Shown("prompt"),))
    (pairwise,) = stock_template("pairwise-classification").questions
    assert (pairwise.left.field, pairwise.context) == ("pairText1", ())
    (labels,) = stock_template("text-classification").questions
    assert labels.choices == ("Positive", "Negative", "Neutral")


def test_an_alias_stands_for_its_choice():
    xml = '<View><Choices name="c" toName="t"><Choice value="Yes" alias="y"/><Choice value="No"/></Choices></View>'
    assert parse_config(xml).questions[0].choices == ("y", "No")


@pytest.mark.parametrize(
    ("control", "why"),
    [
        (f'<Choices name="c" toName="t" choice="multiple">{YES_NO}</Choices>', "several choices"),
        (f'<Choices name="c" toName="t" perRegion="true">{YES_NO}</Choices>', "per region"),
        ('<Choices name="c" toName="t" value="$options"/>', "differ from task to task"),
        ('<Choices name="c" toName="t"><Choice value="Flag"/></Choices>', "fewer than two"),
        ('<Rating name="c" toName="t"/>', "neither Choices nor Pairwise"),
        ('<Pairwise name="c" toName="t"/>', "two objects"),
    ],
)
def test_a_control_that_cannot_be_judged_says_why(control, why):
    form = parse_config(f'<View><Text name="t" value="$t"/>{control}</View>')
    assert form.questions == ()
    assert why in dict(form.unjudged)["c"]


def test_the_sides_of_a_choices_control_are_the_objects_with_twin_names():
    objects = "".join(f'<Text name="{name}" value="${name}"/>' for name in ("prompt", "response_a", "response_b"))
    (question,) = parse_config(f'<View>{objects}<Choices name="c" toName="prompt">{YES_NO}</Choices></View>').questions
    assert (question.left.field, question.right.field, question.context) == (
        "response_a",
        "response_b",
        (Shown("prompt"),),
    )


@pytest.mark.parametrize(
    ("xml", "message"),
    [
        ("<View>", "not valid XML"),
        ('<!DOCTYPE x [<!ENTITY a "b">]><View/>', "DOCTYPE"),
        ("<View>" * 300 + "</View>" * 300, "nested deeper"),
        (" " * (MAX_XML_BYTES + 1), "over the limit"),
    ],
    ids=["broken", "entity", "deep", "long"],
)
def test_a_bad_config_is_refused(xml, message):
    with pytest.raises(UserError, match=message):
        parse_config(xml)
