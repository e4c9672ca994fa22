from kit.examples import Example

TREE = """<Choice value="bird"><Choice value="owl"/><Choice value="wren"/></Choice>
<Choice value="fish"><Choice value="eel"/><Choice value="cod"/></Choice><Choice value="moss"/>"""
TAXONOMY = f'<View><Text name="text" value="$text"/><Taxonomy name="life" toName="text">{TREE}</Taxonomy></View>'
NESTED = f"""<View><Text name="text" value="$text"/>
<Choices name="life" toName="text" allowNested="true">{TREE}</Choices></View>"""


def data(number):
    return {"text": f"sighting {number}"}


def paths(*given, tag="taxonomy"):
    return [{"from_name": "life", "to_name": "text", "type": tag, "value": {tag: [path.split("/") for path in given]}}]


EXAMPLES = {
    "several paths": Example(
        TAXONOMY, data, [paths("bird/owl", "moss"), paths("fish"), paths("bird/wren", "fish/eel")]
    ),
    "nested choices": Example(NESTED, data, [paths(path, tag="choices") for path in ("bird/owl", "fish/cod", "moss")]),
}
