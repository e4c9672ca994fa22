from kit.examples import Example
from kit.quotes import DIALOGUE, HELLO_ADA, TO_PARIS, talk_data

EXAMPLES = {"ParagraphLabels": Example(DIALOGUE, talk_data, [[HELLO_ADA, TO_PARIS], [TO_PARIS], []])}
