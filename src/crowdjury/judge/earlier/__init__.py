"""Start from an earlier project, or from practice, for any kind of question.

Some of the earlier tasks are fitted beside the project's own, and then left out of the result (`joining.py`). So all
that an engine can learn carries over, and no engine needs a prior of its own. Whoever now answers differently is first
separated from their old answers (`changes.py`). `keeping.py` picks the tasks that a project hands on.
"""
