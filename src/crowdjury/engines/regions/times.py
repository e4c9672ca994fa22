"""Read a time series' dates, which the editor writes by a format of d3's."""

import math
import re
from datetime import UTC, datetime
from functools import lru_cache

_COUNTS = {"%Q": 1, "%s": 1000}  # of milliseconds and of seconds since 1970
_IN_PYTHON = {"L": "f", "Z": "z", "e": "d"}
_KNOWN = set("aAbBdefHIjLmMpSyYZ%")
_DIRECTIVE = re.compile(r"%[-_0]?(.?)")


def is_readable(time_format: str) -> bool:
    fields = [_IN_PYTHON.get(each, each) for each in _DIRECTIVE.findall(time_format)]
    known = _KNOWN.issuperset(_DIRECTIVE.findall(time_format)) and len({*fields}) == len(fields)
    return known or time_format in _COUNTS


@lru_cache(10_000)
def milliseconds(text: str, time_format: str = "") -> float:
    """Since 1970, as the editor counts, or NaN. Without a format, the date must be in ISO 8601."""
    try:
        if time_format in _COUNTS:
            return float(text) * _COUNTS[time_format]
        pattern = _DIRECTIVE.sub(lambda found: f"%{_IN_PYTHON.get(found[1], found[1])}", time_format)
        date = datetime.strptime(text.strip(), pattern) if pattern else datetime.fromisoformat(text)
        return date.replace(tzinfo=date.tzinfo or UTC).timestamp() * 1000
    except ValueError:
        return math.nan
