from kit.examples import Example
from kit.quotes import HTML, LOVELACE, PARIS, page_data

EXAMPLES = {"HyperTextLabels": Example(HTML, page_data, [[LOVELACE, PARIS], [PARIS], []])}
