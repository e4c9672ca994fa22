from kit.examples import Example
from kit.forms import PAIRWISE
from kit.studio import choice, side

SIDES = {"First": "left", "Second": "right", "Same": "tie"}
CHOICES = """<View><Text name="a" value="$a"/><Text name="b" value="$b"/><Choices name="better" toName="a">
<Choice value="First"/><Choice value="Second"/><Choice value="Same"/></Choices></View>"""


def data(number):
    return {"a": f"poem {number}", "b": f"song {number}"}


def ranked(number):
    """Every task has one item in common, so the items are ranked, and no votes can make a cycle."""
    return {"a": "the anthem", "b": f"song {number}"}


EXAMPLES = {
    "pairs": Example(PAIRWISE, data, [side("pw", "left"), side("pw", "right")]),
    "a ranking": Example(PAIRWISE, ranked, [side("pw", "left"), side("pw", "right")]),
    "choices": Example(CHOICES, data, [choice("better", "a", name) for name in SIDES], {"sides": SIDES}),
}
