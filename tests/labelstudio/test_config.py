import re
from pathlib import Path

import pytest

from crowdjury.errors import UserError
from crowdjury.labelstudio.config import MAX_XML_BYTES, parse_config
from crowdjury.model.questions import Condition, Shown
from kit.studio import stock_config, stock_configs

YES_NO = '<Choice value="Yes"/><Choice value="No"/>'


def stock_template(name):
    return parse_config(stock_config(name))


def only_question(body):
    (question,) = parse_config(f"<View>{body}</View>").questions
    return question


def fields(question):
    return [field for shown in (question.left, question.right, *question.context) if shown for field in shown.fields]


@pytest.mark.slow  # it reads the installed Label Studio
def test_in_every_stock_template_each_control_is_accounted_for_and_each_variable_is_seen():
    configs = [*stock_configs("**/config.yml"), *stock_configs("**/config.xml")]
    assert len(configs) > 90
    probe = f'<Choices name="probe" toName="probe">{YES_NO}</Choices>'
    for name, xml in configs:
        xml = re.sub(r"<!--.*?-->|<Style>.*?</Style>", "", xml, flags=re.DOTALL)
        form = parse_config(f"<View>{xml}{probe}</View>")
        controls = [re.search(r'\sname="(.*?)"', tag)[1] for tag in re.findall(r"<[^<]*\stoName=[^<]*", xml)]
        judged = [control for question in form.questions for control in (question.name, *question.parts)]
        assert sorted([*controls, "probe"]) == sorted([*judged, *dict(form.unjudged)]), name
        variables = set(re.findall(r'(?<!maxMessages=")\$([a-zA-Z_]\w*)', xml))
        for question in form.questions:
            assert {re.match(r"\w+", field)[0] for field in fields(question)} == variables, name
            assert question.kind != "label" or len(question.choices) > 1, name
            assert question.kind != "comparison" or (question.left and question.right), name


@pytest.mark.slow  # it reads the installed Label Studio
def test_the_docs_count_the_stock_templates_that_are_judged_and_name_the_rest():
    forms = [(name, parse_config(xml)) for name, xml in stock_configs()]
    some = [form for _, form in forms if form.questions]
    whole = [form for form in some if not form.unjudged]
    page = " ".join((Path(__file__).parents[2] / "docs" / "projects.md").read_text().split())
    assert f"Of the {len(forms)} templates that come with Label Studio, " in page
    assert f"crowdjury judges something in {len(some)}, and every control in {len(whole)}." in page
    named = re.findall(r"`(.*?)`", re.search(r"It judges nothing in (.*?)\. ", page)[1])
    assert sorted(named) == sorted(name for name, form in forms if not form.questions)


@pytest.mark.parametrize(
    ("tag", "expected"),
    [
        ('<Header value="$prompt"/>', ["prompt"]),
        ('<header VALUE="Win $5 for $who: $meta.asks[0]."/>', ["who", "meta.asks[0]"]),
        ('<Text Name="t" Value="$from-$to"/>', ["from", "to"]),
        ('<Image name="t" valueList="$pages"/>', ["pages"]),
        ('<HyperText name="t"><p>$intro</p><img src="$url"/></HyperText>', ["intro", "url"]),
        ('<Repeater on="$rows"><Header value="$rows[{{idx}}].title"/></Repeater>', ["rows"]),
        ('<Style>a[href$=pdf] { content: "$no" }</Style>', []),
    ],
)
def test_a_field_is_seen_wherever_the_editor_shows_it(tag, expected):
    assert fields(only_question(f'{tag}<Choices name="c" toName="t">{YES_NO}</Choices>')) == expected


def test_a_field_on_both_sides_is_context_and_the_rest_make_up_the_side():
    sides = "".join(f'<Text name="t{n}" value="$ask $title{n}: $body{n}"/>' for n in (1, 2))
    question = only_question(f'{sides}<Pairwise name="p" toName="t1,t2"/>')
    assert (question.right, question.context) == (Shown("title2", "text", "$title2: $body2"), (Shown("ask"),))


@pytest.mark.parametrize(
    ("options", "choices"),
    [
        ('<choice value="Yes" Alias="y"/><CHOICE value="No"/>', ("y", "No")),
        ('<Choice Value="Yes"/><Choice Value="No"/>', ("Yes", "No")),
        ('<Choice value="$"/><Choice value="$$"/>', ("$", "$$")),
        ('<Choice value="$x" alias="a"/><Choice value="$y" alias="b"/>', ("a", "b")),
    ],
)
def test_choices_are_what_the_editor_stores(options, choices):
    question = only_question(f'<choices Name="c" toname="t">{options}</choices>')
    assert question.choices == choices


def test_a_follow_up_knows_its_condition_and_keeps_its_choices_to_itself():
    rule = 'visibleWhen="choice-selected" whenTagName="c" whenChoiceValue="Bad,Odd"'
    why = f'<View {rule}><Choices name="why" toName="t">{YES_NO}</Choices></View>'
    first = f'<Choices name="c" toName="t"><Choice value="Bad" alias="b">{why}</Choice><Choice value="Odd"/></Choices>'
    bare = f'<Choices name="bare" toName="t" whenChoiceValue="Odd">{YES_NO}</Choices>'
    first, why, bare = parse_config(f"<View>{first}{bare}</View>").questions
    assert (first.choices, first.conditional) == (("b", "Odd"), False)
    assert why.conditions == (Condition("c", ("b", "Odd")),)
    assert (bare.conditional, bare.conditions) == (True, (Condition("", ("Odd",)),))


@pytest.mark.parametrize(
    ("option", "words"), [('value="Fine" Selected="true"', "'Fine' selected"), ('value="Under $5"', "takes the $")]
)
def test_a_choice_that_will_mislead_gets_a_warning(option, words):
    form = parse_config(f'<View><Choices name="c" toName="t"><Choice {option}/>{YES_NO}</Choices></View>')
    assert [words in warning for warning in form.warnings] == [True]


@pytest.mark.slow  # it reads the installed Label Studio
def test_label_studios_own_templates_need_no_settings():
    (rlhf,) = stock_template("human-feedback-collection").questions
    assert (rlhf.type, rlhf.to_name) == ("pairwise", "answer1")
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
        ('<Taxonomy name="c" toName="t" labeling="true"/>', "labels regions"),
        (f'<Choices name="c" toName="t" perRegion="true">{YES_NO}</Choices>', "not all of its regions are judged"),
        (f'<Choices name="c" toName="t" perItem="true">{YES_NO}</Choices>', "no valueList"),
        ('<Ranker name="c" toName="t" perRegion="true"/>', "such a control per region"),
        ('<Number name="c" toName="t" perRegion="true" defaultValue="3"/>', "starts with an answer"),
        ('<Choices name="c" toName="t"><Choice value="Flag"/></Choices>', "fewer than two"),
        ('<DateTime name="c" toName="t"/>', "does not judge DateTime"),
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
