import pytest

from crowdjury.kinds.comparison.layout import lay_out
from crowdjury.labelstudio.config import parse_config
from crowdjury.model.policy import QuestionPolicy
from crowdjury.model.questions import Question, Shown
from kit.builders import annotation, judged, task

PAIRS = [("apple", "pear"), ("pear", "fig"), ("apple", "fig"), ("pear", "apple")]
NO_CONFIG = Question("pw", "comparison", "pairwise", "pw", left=Shown("a"), right=Shown("b"))


def config(before="", left="$a", right="$b"):
    sides = f'<Text name="a" value="{left}"/><Text name="b" value="{right}"/>'
    return f'<View>{before}{sides}<Pairwise name="pw" toName="a,b"/></View>'


def laid_out(extra, before="", question=None, pairs=PAIRS, **policy):
    data = {n: {"a": a, "b": b} | extra(n, a, b) for n, (a, b) in enumerate(pairs)}
    return lay_out(question or parse_config(config(before)).questions[0], QuestionPolicy(**policy), data)


@pytest.mark.parametrize(
    "xml",
    [
        config('<Header value="$ask"/>'),
        config('<Text name="q" value="$same $ask"/>'),
        config('<Image name="q" valueList="$ask"/>'),
        config(left="$ask $a", right="$ask $b"),
        config(left="$same $a $ask", right="$same $b"),
        config(),
    ],
    ids=["header", "second variable", "list", "on both sides", "on one side", "not in the config"],
)
def test_a_task_is_not_outvoted_by_tasks_that_asked_something_else(xml):
    sides = ["left", "left", "left", "right"]
    made = [
        task(
            n,
            [
                annotation(who, [{"from_name": "pw", "type": "pairwise", "value": {"selected": side}}])
                for who in (1, 2, 3)
            ],
            {"same": "Say:", "ask": f"Is {n} small?", "a": "Yes", "b": "No"},
        )
        for n, side in enumerate(sides)
    ]
    assert judged(made, xml).tasks["label"].tolist() == sides


@pytest.mark.parametrize("question", [None, NO_CONFIG], ids=["config", "no config"])
@pytest.mark.parametrize(
    "extra",
    [
        lambda n, a, b: {"pairId": "wxyz"[n], "n": n, "ref": f"p-{n}", "batch": "pilot" if n else "main"},
        lambda n, a, b: {"made": f"2025-03-0{n + 1} 10:00:00+00:00", "swapped": n == 3, "gap": n / 7},
        lambda n, a, b: {"about_a": f"All about the {a}", "about_b": f"All about the {b}"},
        lambda n, a, b: {"caption": f"A ripe {a}", "other": f"A ripe {b}", "pair": f"{a} vs {b}"},
    ],
    ids=["ids", "times and numbers", "twins", "of the items"],
)
def test_bookkeeping_and_fields_that_travel_with_an_item_leave_a_ranking_whole(extra, question):
    layout = laid_out(extra, question=question)
    assert (layout.per_task, layout.ranked, "group" in layout.sides, layout.notes) == (False, True, False, ())


def test_captions_and_the_tasks_own_number_are_no_prompt():
    headers = '<Header value="Pair $id"/><Header value="$t1"/><Header value="$t2"/>'
    layout = laid_out(lambda n, a, b: {"id": n, "t1": a.upper(), "t2": b.upper()}, headers)
    assert (layout.per_task, "group" in layout.sides) == (False, False)


@pytest.mark.parametrize("field", [{"criterion": ["taste", "size"]}, {"prompt_id": [1, 2]}])
def test_one_pair_with_different_data_is_not_pooled_unless_the_policy_says_so(field):
    ((name, values),) = field.items()
    layout = laid_out(lambda n, a, b: {name: values[n % 2]})
    assert (layout.per_task, layout.ranked) == (True, True)
    assert repr(name) in layout.notes[0]
    assert not laid_out(lambda n, a, b: {name: values[n % 2]}, per_task=False).per_task
    assert not laid_out(lambda n, a, b: {name: values[n % 2]}, group=name).per_task


def test_prose_that_differs_between_pairs_matters_only_if_it_may_have_been_shown():
    def extra(n, a, b):
        return {"remark": f"Which suits dish {n}?"}

    assert laid_out(extra, question=NO_CONFIG, pairs=PAIRS[:3]).per_task
    assert not laid_out(extra, pairs=PAIRS[:3]).per_task


def test_a_group_does_not_pool_the_different_prompts_in_it():
    assert laid_out(lambda n, a, b: {"lang": "en", "ask": f"Q{n}"}, '<Header value="$ask"/>', group="lang").per_task
