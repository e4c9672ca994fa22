"""The comparisons that would tell most about a ranking.

A vote on a pair narrows both items' scores, most when they are close and uncertain. An item is out of order with
about as many others as lie within its uncertainty, so a pair's gain is the narrowing of each item's standard deviation
times the density of items around it: roughly, the misordered pairs that one vote removes. Pairs are picked greedily,
each pick counting as a vote already cast, from among near neighbours in one plausible draw of the order.
"""

import heapq
from collections.abc import Hashable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from itertools import islice
from typing import Any

import numpy as np
import pandas as pd
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from scipy.special import expit, ndtr

NEIGHBOURS = 8  # candidates on each side of an item, to begin with
REUSE = 0.9  # each use of an item in a batch discounts its next: the batch is voted on before any of it is learnt from
REPEAT = 0.5  # a compared pair's gain is divided by 1 + REPEAT * votes, as its voters' shared errors would recur


@dataclass
class _Beliefs:
    """One entry per item, updated as pairs are picked."""

    score: np.ndarray
    variance: np.ndarray
    worth: np.ndarray  # of narrowing its standard deviation by one
    uses: np.ndarray

    def gain(self, a: Any, b: Any) -> Any:
        """For two items, or two arrays of them."""
        narrowing = sum(self.worth[i] * (self.variance[i] ** 0.5 - after**0.5) for i, after in self._after(a, b))
        return narrowing * REUSE ** (self.uses[a] + self.uses[b])

    def expect_vote(self, a: int, b: int) -> None:
        for item, after in self._after(a, b):
            self.variance[item] = after
            self.uses[item] += 1

    def _after(self, a: Any, b: Any) -> list[tuple[Any, Any]]:
        variance = self.variance[a] + self.variance[b]
        flatten = 1 / (1 + np.pi / 8 * variance)
        chance = expit((self.score[a] - self.score[b]) * flatten**0.5)
        information = chance * (1 - chance) * flatten
        return [(item, self.variance[item] * (1 - self.variance[item] * information)) for item in (a, b)]


def next_pairs(
    items: pd.DataFrame,
    pairs: pd.DataFrame,
    count: int,
    *,
    top: int | None = None,
    new_items: Iterable[Hashable] | Mapping[Any, Any] = (),
    open_pairs: Iterable[tuple[Hashable, Hashable]] = (),
    connect: bool = True,
    seed: int = 0,
) -> pd.DataFrame:
    """Up to `count` distinct pairs as `left`, `right` and `gain`, the most useful first, with sides drawn at random.

    Args:
        items: That table of a `RankingResult`; empty to start a ranking from nothing.
        pairs: That table of the same result.
        count: Fewer rows come back only when there are no more pairs to ask.
        top: Aim at which items are the best `top` (of each group, without `connect`), and at their order.
        new_items: Items with no votes yet. Without `connect`, a mapping from item to group; a plain list joins the
            only group, or else forms a group of its own.
        open_pairs: Pairs that are being voted on. They are never repeated, and count as votes on their way.
        connect: Make one ranking of all groups, linking them first. Otherwise pair only within a group, and add a
            `group` column to the result.
        seed: The same inputs and seed give the same pairs.
    """
    if count < 0:
        raise ValueError(f"count is {count}: ask for 0 pairs or more")
    if top is not None and top < 1:
        raise ValueError(f"top is {top}: use 1 or more, or None for the whole ranking")
    rng = np.random.default_rng(seed)
    table = _item_table(items, new_items, connect)
    names, groups = table["item"].tolist(), table["group"].tolist()
    group = pd.factorize(table["group"], use_na_sentinel=False)[0]
    position = {key: number for number, key in enumerate(zip(groups, names, strict=True))}

    compared, votes = _compared(pairs, position, connect)
    pending = _pending(open_pairs, names, groups, position)
    beliefs = _beliefs(table, group, compared, votes, top)
    for a, b in pending:
        beliefs.expect_vote(a, b)
    beliefs.uses[:] = 0

    links = np.concatenate([compared, np.array(pending, dtype=int).reshape(-1, 2)])
    if not len(pairs):
        links = np.concatenate([links, _ranked_together(table)])
    picks = list(islice(_bridges(links, group, beliefs, rng), count))
    barred = {frozenset(pair) for pair in pending} | {frozenset(pick[:2]) for pick in picks}
    picks += islice(_most_useful(beliefs, group, compared, votes, barred, count, rng), count - len(picks))

    picks.sort(key=lambda pick: -pick[2])
    sides = rng.permuted(np.array([pick[:2] for pick in picks], dtype=int).reshape(-1, 2), axis=1)
    result = {side: table["item"].array[rows] for side, rows in zip(("left", "right"), sides.T, strict=True)}
    result["gain"] = np.array([pick[2] for pick in picks], dtype=float)
    if not connect:
        result["group"] = table["group"].array[sides[:, 0]]
    return pd.DataFrame(result)


def _item_table(items: pd.DataFrame, new_items: Iterable[Hashable] | Mapping[Any, Any], connect: bool) -> pd.DataFrame:
    """Ranked items, then new ones. `group` is what pairs must stay within, and `ranked_in` the result's own group."""
    if len(items) and (missing := [name for name in ("group", "score") if name not in items]):
        raise ValueError(f"items has no column {missing[0]!r}: pass the `items` table of a RankingResult")
    known = items.reindex(columns=["group", "score", "score_sd"])
    names, ranked_in = known.index.tolist(), [None if pd.isna(group) else group for group in known["group"].tolist()]
    if not isinstance(new_items, Mapping):
        seen = set(names)
        only_group = ranked_in[0] if len(set(ranked_in)) == 1 else None
        new_items = {item: only_group for item in new_items if item not in seen}
    unknown = [np.nan] * len(new_items)
    groups = [*ranked_in, *new_items.values()]
    table = pd.DataFrame(
        {
            "item": pd.Series([*names, *new_items], dtype=object),
            "group": pd.Series([None] * len(groups) if connect else groups, dtype=object),
            "ranked_in": np.r_[pd.factorize(known["group"], use_na_sentinel=False)[0], np.full(len(new_items), -1)],
            "score": np.r_[known["score"].to_numpy(float), unknown],
            "sd": np.r_[known["score_sd"].to_numpy(float), unknown],
        }
    )
    return table.drop_duplicates(["group", "item"], ignore_index=True)


def _compared(pairs: pd.DataFrame, position: dict[Any, int], connect: bool) -> tuple[np.ndarray, np.ndarray]:
    """The compared pairs as rows of two items, and their votes."""
    if not len(pairs):
        return np.zeros((0, 2), dtype=int), np.zeros(0)
    groups = (
        [None] * len(pairs) if connect else pairs["group"].astype(object).where(pairs["group"].notna(), None).tolist()
    )
    ends = [
        [position.get(key, -1) for key in zip(groups, pairs[end].tolist(), strict=True)] for end in ("higher", "lower")
    ]
    compared = np.array(ends).T
    known = (compared >= 0).all(axis=1)
    return compared[known], pairs["votes"].to_numpy(float)[known]


def _pending(
    open_pairs: Iterable[tuple[Hashable, Hashable]], names: list[Any], groups: list[Any], position: dict[Any, int]
) -> list[tuple[int, int]]:
    """The open pairs, in every group that has both of their items."""
    homes: dict[Any, list[Any]] = {}
    for name, group in zip(names, groups, strict=True):
        homes.setdefault(name, []).append(group)
    found = [
        (position[group, a], position[group, b])
        for a, b in open_pairs
        for group in homes.get(a, ())
        if a != b and (group, b) in position
    ]
    return sorted((min(pair), max(pair)) for pair in found)


def _ranked_together(table: pd.DataFrame) -> np.ndarray:
    """Links that stand in for the comparisons behind each group, when those were not given."""
    ranked = table.index[table["ranked_in"] >= 0].to_series()
    return np.column_stack([ranked, ranked.groupby(table["ranked_in"]).transform("first")]).astype(int)


def _beliefs(
    table: pd.DataFrame, group: np.ndarray, compared: np.ndarray, votes: np.ndarray, top: int | None
) -> _Beliefs:
    size = len(table)
    score = table["score"].fillna(table["score"].groupby(group).transform("mean")).fillna(0).to_numpy()
    spread = max(float(score.var()), 1) if size else 1
    # New items, and engines that give no uncertainty: the prior, narrowed by a typical vote's information per vote.
    guessed = 1 / (1 / spread + 0.15 * np.bincount(compared.ravel(), np.repeat(votes, 2), size))
    variance = np.maximum(np.where(table["sd"].isna(), guessed, table["sd"] ** 2), 1e-9)

    # Groups are laid side by side on one axis, so that one sort counts every item's neighbours.
    reach = np.sqrt(variance) + np.sqrt(spread) / 2
    axis = group * 2 * (np.abs(score) + reach + 1).max(initial=0) - score
    line = np.sort(axis)
    worth = (np.searchsorted(line, axis + reach) - np.searchsorted(line, axis - reach)) / (2 * reach)
    if top is not None:
        sizes = np.bincount(group)
        best_first, start = score[np.argsort(axis)], np.cumsum(sizes) - sizes
        last_in, first_out = (best_first[start + np.minimum(place, sizes - 1)][group] for place in (top - 1, top))
        z = (score - (last_in + first_out) / 2) / np.sqrt(variance + np.median(variance) if size else variance)
        # An item matters if it may be among the best, and twice over if that is in doubt.
        worth = ndtr(z) + np.exp(-(z**2) / 2) + 1e-6
    return _Beliefs(score, variance, worth, np.zeros(size, dtype=int))


def _bridges(
    links: np.ndarray, group: np.ndarray, beliefs: _Beliefs, rng: np.random.Generator
) -> Iterator[tuple[int, int, float]]:
    """Pairs that join the unconnected parts of each group, new items among them, through their middling items.

    In a round, parts attach to the largest part's least used items while those last, and then to each other.
    """
    size = len(group)
    part = connected_components(coo_array((np.ones(len(links)), links.T), shape=(size, size)), directed=False)[1]
    groups: dict[int, dict[int, list[int]]] = {}
    for item in np.lexsort((rng.random(size), np.abs(beliefs.score), -beliefs.worth.round(3))).tolist():
        groups.setdefault(group[item], {}).setdefault(part[item], []).append(item)
    unjoined = [list(parts.values()) for parts in groups.values() if len(parts) > 1]
    uses = beliefs.uses.__getitem__
    while unjoined:
        for parts in unjoined:
            hub, *others = sorted(parts, key=len, reverse=True)
            fewest = min(map(uses, hub))
            free, waiting = (item for item in hub.copy() if uses(item) == fewest), iter(others)
            parts[:] = [hub]
            for joiner in waiting:
                host, a = hub, next(free, None)
                if a is None:
                    host = next(waiting, [])
                    parts.append(host)
                    a = min(host, key=uses, default=None)
                if a is not None:
                    b = min(joiner, key=uses)
                    # Nothing is known of how two parts compare, so at stake is the order of the whole smaller one.
                    gain = beliefs.gain(a, b) * min(len(host), len(joiner))
                    beliefs.expect_vote(a, b)
                    yield a, b, gain
                host += joiner
        unjoined = [parts for parts in unjoined if len(parts) > 1]


def _most_useful(
    beliefs: _Beliefs,
    group: np.ndarray,
    compared: np.ndarray,
    votes: np.ndarray,
    barred: set[frozenset[int]],
    count: int,
    rng: np.random.Generator,
) -> Iterator[tuple[int, int, float]]:
    """Greedy picks among neighbours, looking further afield whenever those run out."""
    size = len(group)
    order = np.lexsort((beliefs.score + 0.5 * np.sqrt(beliefs.variance) * rng.standard_normal(size), group))
    voted = coo_array((votes, compared.T), shape=(size, size)).tocsr()
    voted = voted + voted.T
    near, largest = 1, np.bincount(group).max(initial=0)
    while near < largest:
        far = min(2 * near + NEIGHBOURS + 3 * count // size, largest)
        a, b = np.concatenate([[order[:-offset], order[offset:]] for offset in range(near, far)], axis=1)
        a, b = a[group[a] == group[b]], b[group[a] == group[b]]
        novelty = 1 / (1 + REPEAT * voted[a, b])
        # Picks only ever lower other pairs' gains, so a stale gain is a bound, and only the best needs refreshing.
        heap = list(zip((-novelty * beliefs.gain(a, b)).tolist(), range(len(a)), strict=True))
        heapq.heapify(heap)
        while heap:
            _, best = heapq.heappop(heap)
            pair = int(a[best]), int(b[best])
            if frozenset(pair) in barred:
                continue
            gain = float(novelty[best] * beliefs.gain(*pair))
            if heap and gain < -heap[0][0] * 0.98:
                heapq.heappush(heap, (-gain, best))
                continue
            beliefs.expect_vote(*pair)
            yield *pair, gain
        near = far
