"""Find a pair of classes that has lately been mixed up more than before.

For each pair and each recent day, two binomial tests ask whether too many of the pair's mix-ups fall on or after that
day: too many for the work done since, and too many for all the mix-ups since. So a pair is not named because another
was mended, nor because all have grown. A task counts once, as its voters err together.
"""

from datetime import date
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import bdtrc

from crowdjury import kinds
from crowdjury.model.columns import Table, take
from crowdjury.model.questions import Question
from crowdjury.readmodel.days import UNDATED

RECENT_DAYS = 14  # counted back from the last vote
FALSE_ALARM = 0.05  # shared among the pairs and the days. The tests overlap, so the real chance is far lower
FEWEST_TASKS, LEAST_SHARE = 8, 0.2  # since the day: tasks that have the mix-up, and its share of all
GROWTH = 2  # times its earlier rate: with enough votes, any wobble is significant


class Grown(NamedTuple):
    question: int
    one: str
    other: str
    since: int  # the day, as its ordinal
    share: float  # of the votes against a verdict, since then
    wrong: int  # those votes
    share_before: float

    @property
    def day(self) -> date:
        return date.fromordinal(self.since)


def grown_mixup(number: int, question: Question, compared: Table, shown: np.ndarray) -> Grown | None:
    """The clearest, if any. `compared` are the question's votes beside their verdicts; only `shown` tasks count."""
    kind, dated = kinds.of(question), compared["day"] > UNDATED
    if len(names := pd.Index(kind.view.classes(question), dtype=object)) < 3 or not dated.any():
        return None
    counts = (compared["reason"] == "") & compared["tested"] & shown[compared["task_row"]] & dated
    wrong = take(compared, counts & ~compared["agrees"])
    verdict, said = (names.get_indexer(wrong[name]) for name in ("verdict", "said"))
    known = (verdict >= 0) & (said >= 0)
    code = (np.minimum(verdict, said) * len(names) + np.maximum(verdict, said))[known]
    task, day, work = wrong["task_row"][known], wrong["day"][known], compared["day"][counts]
    if len(code) < FEWEST_TASKS:
        return None
    starts = np.unique(work)[1:]
    starts = starts[starts > work.max() - RECENT_DAYS]
    pairs, pair = np.unique(code, return_inverse=True)
    by_day = np.argsort(day, kind="stable")
    once = by_day[~pd.Index((pair * len(shown) + task)[by_day]).duplicated()]
    total, best, found = np.bincount(pair[once]), FALSE_ALARM / max(len(starts) * len(pairs), 1), None
    for start in starts.tolist():
        after, worked = np.bincount(pair[once][day[once] >= start], minlength=len(pairs)), np.mean(work >= start)
        chance = bdtrc(after - 1, total, max(worked, after.sum() / total.sum()))
        few = after < max(FEWEST_TASKS, LEAST_SHARE * after.sum())
        chance[few | (after * (1 - worked) < GROWTH * (total - after) * worked)] = 1
        if chance.min() < best:
            best, found = chance.min(), (start, chance.argmin())
    if not found:
        return None
    one, other = names[list(divmod(pairs[found[1]], len(names)))]
    if kind.codec.mirror(np.array([one], object), True)[0] == other:  # no guideline can explain left and right
        return None
    own, later = pair == found[1], day >= found[0]
    return Grown(number, one, other, found[0], float(own[later].mean()), int(later.sum()), float(own[~later].mean()))
