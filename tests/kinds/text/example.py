from kit.examples import Example

TRANSCRIPT = """<View><Audio name="audio" value="$audio"/>
<TextArea name="words" toName="audio" rows="4" editable="true" maxSubmissions="1"/></View>"""
LINES = '<View><Audio name="audio" value="$audio"/><TextArea name="words" toName="audio"/></View>'


def data(number):
    return {"audio": f"/clips/{number}.wav"}


def typed(*entries):
    return [{"from_name": "words", "to_name": "audio", "type": "textarea", "value": {"text": list(entries)}}]


EXAMPLES = {
    "a transcript": Example(
        TRANSCRIPT, data, [typed("How to recognise speech."), typed("How to wreck\na nice beach!"), typed("=3.5")]
    ),
    "several entries": Example(LINES, data, [typed("今天下雨", "明天晴"), typed("今天下雪"), typed("12", "13")]),
}
