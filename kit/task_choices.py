"""Labeling configs whose choices differ from task to task, and their results as the editor submits them."""

from typing import Any

from kit.crowd import Result

_FORM = '<View><Text name="prompt" value="$prompt"/><Choices name="best" toName="prompt" {}>{}</Choices></View>'
NONE = "None of these"
ONE = _FORM.format('value="$answers"', f'<Choice value="{NONE}"/>')
SEVERAL = _FORM.format('value="$answers" choice="multiple"', "")
NESTED = _FORM.format('value="$answers" choice="multiple" allowNested="true"', "")
FROM_FIELDS = _FORM.format("", "".join(f'<Choice value="$answers[{at}].value"/>' for at in range(3)))


def answers_data(number: int, *answers: str) -> dict[str, Any]:
    """By default the same three answers, in an order of the task's own and with one more that no other task has."""
    usual = [("Paris", "Lyon", "Nice")[(number // 3 + at) % 3] for at in range(3)]
    listed = answers or (*usual, f"Town {number}")
    return {"prompt": f"Which city is number {number}?", "answers": [{"value": each} for each in listed]}


def picked(*choices: Any) -> Result:
    item = {"from_name": "best", "to_name": "prompt", "type": "choices", "value": {"choices": list(choices)}}
    return [item] if choices else []
