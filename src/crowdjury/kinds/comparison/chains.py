"""Find the comparisons that overturned a pair: its winner beats an item, which beats another, down to its loser."""

from collections import defaultdict
from collections.abc import Mapping

import numpy as np

LONGEST = 8  # a longer chain explains nothing to a reader

Links = Mapping[int, list[tuple[int, int, float]]]  # item -> its neighbours, each with the pair and its confidence
Trails = dict[int, tuple[float, list[int]]]  # item -> the weakest link on the way to it, and the pairs on the way


def overturning_chains(
    winner: np.ndarray,
    loser: np.ndarray,
    confidence: np.ndarray,
    overturned: np.ndarray,
    tied: np.ndarray | bool = False,
) -> dict[int, list[int]]:
    """For each overturned pair, a shortest chain of pairs won on their own votes; [] if there is none.

    Items are numbered by rank, so a chain can pass only through the numbers between its ends. Among chains of one
    length, that with the strongest weakest link is taken.
    """
    if not overturned.any():
        return {}
    down, up = defaultdict(list), defaultdict(list)
    standing = np.flatnonzero(~(overturned | tied))
    columns = (standing, winner[standing], loser[standing], confidence[standing])
    for pair, high, low, sure in zip(*(column.tolist() for column in columns), strict=True):
        down[high].append((low, pair, sure))
        up[low].append((high, pair, sure))
    return {pair: _chain(int(winner[pair]), int(loser[pair]), down, up) for pair in np.flatnonzero(overturned).tolist()}


def _chain(top: int, bottom: int, down: Links, up: Links) -> list[int]:
    from_top: Trails = {top: (1.0, [])}
    from_bottom: Trails = {bottom: (1.0, [])}
    for _ in range(LONGEST):
        if len(from_top) <= len(from_bottom):
            from_top = _step(from_top, down, top, bottom)
        else:
            from_bottom = _step(from_bottom, up, top, bottom)
        if met := from_top.keys() & from_bottom.keys():
            middle = max(sorted(met), key=lambda item: min(from_top[item][0], from_bottom[item][0]))
            return from_top[middle][1] + from_bottom[middle][1][::-1]
        if not (from_top and from_bottom):
            break
    return []


def _step(trails: Trails, links: Links, top: int, bottom: int) -> Trails:
    further: Trails = {}
    for item, (weakest, pairs) in trails.items():
        for neighbour, pair, sure in links.get(item, ()):
            if top <= neighbour <= bottom and (neighbour not in further or min(weakest, sure) > further[neighbour][0]):
                further[neighbour] = (min(weakest, sure), [*pairs, pair])
    return further
