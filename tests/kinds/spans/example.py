from kit.examples import Example

CONFIG = """<View><Labels name="label" toName="text"><Label value="PER"/><Label value="Place" alias="LOC"/></Labels>
<Text name="text" value="$text"/></View>"""
TEXT = "😀 Ada Lovelace left London for Paris"


def data(number):
    return {"text": f"{TEXT} in {1800 + number}"}


def span(words, *labels, text=TEXT):
    start = text.index(words)
    value = {"start": start, "end": start + len(words), "text": words, "labels": list(labels)}
    return {"from_name": "label", "to_name": "text", "type": "labels", "value": value}


ADA, LONDON, PARIS = span("Ada Lovelace", "PER"), span("London", "LOC"), span("Paris", "LOC")
EXAMPLES = {
    "entities": Example(CONFIG, data, [[ADA, LONDON], [PARIS], []]),
    "several labels": Example(
        CONFIG.replace("<Labels", '<Labels choice="multiple"'), data, [[span("Paris", "LOC", "PER")], [ADA]]
    ),
}
