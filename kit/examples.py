"""What each kind of question hands to the contract test, as `EXAMPLES` in tests/kinds/NAME/example.py."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from kit.crowd import Result


@dataclass(frozen=True)
class Example:
    config: str  # a labeling config with one question
    data: Callable[[int], dict[str, Any]]  # a task's number -> its data, which no other task shares
    # Two or more results as the editor submits them, of which no two agree. Each may have several items, or none.
    results: Sequence[Result]
    policy: Mapping[str, Any] = field(default_factory=dict)  # the keys under `questions.NAME`
