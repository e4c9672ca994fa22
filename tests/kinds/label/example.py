from kit.examples import Example
from kit.forms import BINARY
from kit.studio import choice

ANIMALS = """<View><Text name="text" value="$text"/><Choices name="animal" toName="text">
<Choice value="Cat"/><Choice value="Dog &amp; wolf"/><Choice value="Bird" alias="3"/></Choices></View>"""


def data(number):
    return {"text": f"sentence {number}"}


EXAMPLES = {
    "two classes": Example(BINARY, data, [choice("label", "text", name) for name in ("Yes", "No")]),
    "three classes": Example(ANIMALS, data, [choice("animal", "text", name) for name in ("Cat", "Dog & wolf", "3")]),
}
