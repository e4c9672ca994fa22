"""Small labeling configs, and results for them."""

from kit.studio import choice, side

BINARY = """<View><Text name="text" value="$text"/>
<Choices name="label" toName="text"><Choice value="Yes"/><Choice value="No"/></Choices></View>"""
PAIRWISE = """<View><Pairwise name="pw" toName="a,b"/><Text name="a" value="$a"/><Text name="b" value="$b"/></View>"""
RLHF = """<View><Text name="prompt" value="$prompt"/><Pairwise name="pw" toName="answer1,answer2"/>
<Text name="answer1" value="$answer1"/><Text name="answer2" value="$answer2"/></View>"""


def answers(number, first, second):
    texts = {"prompt": f"prompt {number}", "answer1": f"{first} on {number}", "answer2": f"{second} on {number}"}
    return texts | {"model1": first, "model2": second}


def result(letter):
    if letter in "LR":
        return side("pw", "left" if letter == "L" else "right")
    return choice("label", "text", "Yes" if letter == "Y" else "No")
