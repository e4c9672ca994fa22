"""Numbers and words as the pages write them."""

import time
from datetime import date
from typing import Any

GAP = "\N{EN DASH}"
MINUS = "\N{MINUS SIGN}"
STATUSES = {
    "settled": "Settled",
    "doubtful": "Doubtful",
    "needs_expert": "Needs an expert",
    "needs_votes": "Needs votes",
    "collecting": "Collecting",
}


def count(value: float | None) -> str:
    return GAP if value is None else f"{round(value):,}"


def counted(value: int, noun: str, plural: str = "") -> str:
    return f"{value:,} {noun if value == 1 else plural or noun + 's'}"


def percent(share: float | None, digits: int = 0) -> str:
    """Only certainty is written as 100%, and only nothing as 0%."""
    if share is None:
        return GAP
    step = 10**-digits
    if 100 - step / 2 <= 100 * share < 100:
        return f">{100 - step:.{digits}f}%"
    if 0 < 100 * share <= step / 2:
        return f"<{step:.{digits}f}%"
    return f"{share:.{0 if share in (0, 1) else digits}%}"


def decimal(value: float | None, signed: bool = False) -> str:
    return GAP if value is None else f"{value:{'+' if signed else ''}z.2f}".replace("-", MINUS)


def figure(value: Any, form: str = "decimal") -> str:
    """A kind's own figure, which may also be text, or a list of figures."""
    if isinstance(value, list):
        return abridge(", ".join(figure(each, form) for each in value)) or GAP
    if isinstance(value, str):
        return abridge(value)
    return percent(value) if form == "percent" else decimal(value, signed=form == "signed")


def duration(seconds: float | None) -> str:
    if seconds is None:
        return GAP
    for unit, length in (("days", 86400), ("h", 3600), ("min", 60)):
        if seconds >= 2 * length:
            return f"{seconds / length:,.0f} {unit}"
    return f"{seconds:.{1 if seconds < 9.95 else 0}f} s"


def work(seconds: float) -> str:
    """A time that is paid for, which goes by hours however long it is."""
    return f"{seconds / 3600:,.{1 if seconds < 36_000 else 0}f} h" if seconds >= 3600 else duration(seconds)


def money(amount: float) -> str:
    return f"{amount:,.{2 if amount < 100 else 0}f}"


def day(moment: date | int) -> str:
    """A date, or its ordinal."""
    moment = date.fromordinal(moment) if isinstance(moment, int) else moment
    return f"{moment:%a} {moment.day} {moment:%b %Y}"


def ago(moment: float) -> str:
    seconds = time.time() - moment
    return "just now" if seconds < 10 else f"{duration(seconds)} ago"


def clip(value: Any, most: int) -> str:
    text = str(value)
    return text if len(text) <= most else f"{text[: most - 1].rstrip()}…"


def abridge(value: Any, most: int = 200) -> str:
    """For names, ids and classes, which often begin alike: the middle goes, and only from a very long one."""
    text = str(value)
    return text if len(text) <= most else f"{text[: most // 2]}…{text[-((most - 1) // 2) :]}"


def along(value: float, low: float = 0, high: float = 1) -> str:
    """A place on a bar that runs from `low` to `high`, as an SVG length."""
    return f"{100 * min(max((value - low) / (high - low), 0), 1) if high > low else 50:.2f}%"
