from kit.examples import Example
from kit.task_choices import ONE, answers_data, picked

EXAMPLES = {"a list in each task": Example(ONE, answers_data, [picked("Paris"), picked("Lyon"), picked("Nice")])}
