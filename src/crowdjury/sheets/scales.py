"""The words of rating scales, from the lowest step to the highest."""

from collections.abc import Iterator, Sequence

from crowdjury.model.fields import plain

SCALE = "scale in words"  # a key of a question's `attributes`: the steps that its table used, as --choices lists them

_OPPOSITES = (
    ("disagree", "agree"),
    ("dissatisfied", "satisfied"),
    ("unsatisfied", "satisfied"),
    ("unlikely", "likely"),
    ("negative", "positive"),
    ("bad", "good"),
    ("poor", "good"),
    ("difficult", "easy"),
    *((f"un{word}", word) for word in ("helpful", "important", "clear", "natural")),
    *((f"in{word}", word) for word in ("accurate", "appropriate")),
    ("irrelevant", "relevant"),
)
_MIDDLE = "neutral|undecided|average|fair|ok|okay|acceptable"
_RISING = (
    "poor;fair;good;very good;excellent",
    "terrible|very poor|very bad|awful;poor|bad;average|fair|ok|okay|acceptable|neutral;good;excellent|very good|great",
    "never;rarely|seldom;sometimes|occasionally;often|frequently|usually;always",
    "never;sometimes;about half the time;most of the time;always",
    "not at all;slightly|a little;moderately|somewhat;very|very much;extremely",
    "very low;low;medium|moderate;high;very high",
)


def numbers_of(scale: Sequence[str]) -> dict[str, int]:
    """Each word in `plain` form, with its step. A step may have several words, with a bar between them."""
    return {plain(word): number for number, step in enumerate(scale, 1) for word in step.split("|")}


def _two_sided(low: str, high: str) -> Iterator[list[str]]:
    """Five steps in their two usual wordings, and seven."""
    most, little, bare = ("strongly", "very", "extremely", "completely", "totally"), ("somewhat", "slightly"), ("",)
    middle = f"{_MIDDLE}|neither|neither {low} nor {high}|neither {high} nor {low}"
    for degrees in ((most, bare), (most, little), (most, (*bare, "moderately"), little)):
        below, above = (["|".join(f"{word} {end}" for word in each) for each in degrees] for end in (low, high))
        yield [*below, middle, *above[::-1]]


SCALES = [*(each for ends in _OPPOSITES for each in _two_sided(*ends)), *(each.split(";") for each in _RISING)]
SCALE_WORDS = {word for scale in SCALES for word in numbers_of(scale)}
