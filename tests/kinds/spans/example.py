from kit.examples import Example
from kit.regions import ADA, LONDON, PARIS, SPANS, span, text_data

SEVERAL = SPANS.replace("<Labels", '<Labels choice="multiple"')
EXAMPLES = {
    "entities": Example(SPANS, text_data, [[ADA, LONDON], [PARIS], []]),
    "several labels": Example(SEVERAL, text_data, [[span("Paris", "LOC", "PER")], [ADA]]),
}
