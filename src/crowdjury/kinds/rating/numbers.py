"""Numbers as people give them, and as a control takes them."""

import math
import re
from typing import Any

from crowdjury.model.questions import Question

STARS = 5  # Label Studio's default
LARGEST = 1e15

# "4,5" is how many countries write 4.5, but "1,500" may be either.
_DECIMAL_COMMA = re.compile(r"[+-]?\d+,(\d{1,2}|\d{4,})")


def number(value: Any) -> float | None:
    if isinstance(value, bool) or not isinstance(value, int | float | str):
        return None
    text = str(value).strip().replace("\N{MINUS SIGN}", "-")
    try:
        found = float(text.replace(",", ".") if _DECIMAL_COMMA.fullmatch(text) else text)
    except ValueError:
        return None
    return found if abs(found) <= LARGEST and "_" not in text else None


def as_text(value: float) -> str:
    """One spelling for each number: 4 and 4.0 are "4"."""
    return f"{value + 0:.15g}"


def scale(question: Question) -> tuple[float, float, float | None]:
    """The control's lowest and highest answer, and its step. Without a labeling config, the top is unknown."""
    given = {name: number(question.attributes.get(name)) for name in ("maxrating", "min", "max", "step")}
    if question.type == "rating":
        return 1, given["maxrating"] or (STARS if question.from_config else math.inf), 1
    low, high = given["min"], given["max"]
    return -math.inf if low is None else low, math.inf if high is None else high, given["step"] or None


def nearest_answer(question: Question, value: float) -> float:
    """The nearest number that the control can show."""
    low, high, step = scale(question)
    start = low if math.isfinite(low) else 0
    return min(max(start + math.floor((value - start) / step + 0.5) * step if step else value, low), high)
