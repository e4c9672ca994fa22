from kit.examples import Example
from kit.task_choices import SEVERAL, answers_data, picked

CONFIG = """<View><Text name="text" value="$text"/><Choices name="parts" toName="text" choice="multiple">
<Choice value="wing"/><Choice value="beak"/><Choice value="tail"/><Choice value="a claw" alias="claw"/>
</Choices></View>"""


def data(number):
    return {"text": f"bird note {number}"}


def ticked(*choices):
    """The editor submits no item for a control with no tick."""
    item = {"from_name": "parts", "to_name": "text", "type": "choices", "value": {"choices": list(choices)}}
    return [item] if choices else []


EXAMPLES = {
    "several": Example(CONFIG, data, [ticked("beak", "wing"), ticked("tail"), ticked(), ticked("claw", "tail")])
}
EXAMPLES["a list in each task"] = Example(SEVERAL, answers_data, [picked("Lyon", "Paris"), picked("Nice"), picked()])
