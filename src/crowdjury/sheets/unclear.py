"""What happens in place of a guess: a reader says what it cannot tell, and the user is shown the readings that fit."""

import shlex
from collections.abc import Sequence
from typing import NamedTuple

from crowdjury.errors import UserError

Flags = Sequence[str]  # as on the command line: ["--column", "task=idx"]


class UnclearError(UserError):
    """Each of `answers` is flags that may settle it. `advice` is for when none does."""

    def __init__(self, cause: str, *answers: Flags, advice: str = "") -> None:
        advice = advice or (f"Pass {', or '.join(map(shlex.join, answers))}." if answers else "")
        super().__init__(f"{cause} {advice}".strip())
        self.cause, self.answers, self.advice = cause, answers, advice


class NoColumnError(UnclearError):
    """A role has no column under a known name, or several."""

    def with_answers(self, answers: Sequence[Flags]) -> UnclearError:
        return UnclearError(self.cause, *(self.answers or answers), advice=self.advice)


class Reading(NamedTuple):
    flags: Flags  # to add to the command
    preview: Sequence[str]  # lines that show what the files then hold


class ProposalError(UserError):
    """Readings that were tried, and passed every check. Only the user can say which is right."""

    def __init__(self, cause: str, readings: Sequence[Reading]) -> None:
        self.cause, self.readings = cause, readings
        super().__init__("\n".join(self.lines(())))

    def lines(self, command: Sequence[str]) -> list[str]:
        """`command` is what the user typed, if that is known."""
        several = len(self.readings) > 1
        fitting = f"{len(self.readings)} readings fit" if several else "This reading fits"
        lines = [self.cause, f"Nothing was judged. {fitting}:"]
        for number, reading in enumerate(self.readings, 1):
            counts, *rest = reading.preview
            lines += ["", f"{number}. {counts}" if several else f"   {counts}", *(f"   {line}" for line in rest)]
            lines.append(f"   If that is right, {'run' if command else 'pass'}:")
            lines.append(f"     {shlex.join([*command, *reading.flags])}")
        return lines
