from kit.examples import Example

FORM = """<View><Text name="prompt" value="$prompt"/><List name="answers" value="$items"/>
<Ranker name="rank" toName="answers">{}</Ranker></View>"""
PLAIN = FORM.format("")
BUCKETS = FORM.format('<Bucket name="good"/><Bucket name="bad"/>')
DEFAULT = FORM.format('<Bucket name="good"/><Bucket name="bad" default="true"/>')


def data(number):
    return {"prompt": f"question {number}", "items": [{"id": name, "body": f"{name} on {number}"} for name in "abcd"]}


def ranked(**columns):
    value = {"ranker": {name: list(ids) for name, ids in columns.items()}}
    return [{"from_name": "rank", "to_name": "answers", "type": "ranker", "value": value}]


EXAMPLES = {
    "plain": Example(PLAIN, data, [ranked(rank=order) for order in ("badc", "dcab", "cbda")]),
    "buckets": Example(
        BUCKETS,
        data,
        [ranked(_="", good="ba", bad="dc"), ranked(_="ab", good="c", bad="d"), ranked(_="c", good="d", bad="ab")],
    ),
    "a default bucket": Example(DEFAULT, data, [ranked(good="d", bad="abc"), ranked(good="cba", bad="d")]),
}
