"""What to ask the expert: first picks, which remove the most error, then random draws, which measure what is left."""

from collections.abc import Iterator
from itertools import count, islice

import numpy as np
import pandas as pd
from scipy import sparse

from crowdjury.engines.review.draws import Draw, encode
from crowdjury.engines.review.forecast import BLOCK, forecast, picks_in_block
from crowdjury.engines.review.state import Review

LEAST_DOUBT = 0.2
"""Added to each verdict's doubt, so that the surest task has about half the chance of a toss-up."""
TEACHING = 0.1
"""What the first answer about a large class, or about a task's busy annotators, is worth in errors removed."""
BUSY = 20
"""A class or an annotator with this many tasks is worth half of that."""


def plan_review(
    review: Review,
    size: int,
    *,
    seed: int = 0,
    voters: pd.DataFrame | None = None,
    queued: bool = False,
    random_only: bool = False,
    to_come: int = 0,
    target: float | None = None,
) -> pd.DataFrame:
    """The next `size` tasks, or as many as are left: columns `task` and `draw`. Ask them in this order.

    Each step is a pick, or a random draw from all tasks not yet listed. The picks that are worth their time come
    first, with some random draws among them, so the list is a sound review wherever the expert stops.

    Args:
        review: From `assess`.
        size: How many tasks to add.
        seed: The same review and seed give the same plan.
        voters: Columns `task` and `worker`. With it, picks favour annotators whom the expert has seldom checked.
        queued: Whether earlier draws that the expert has not reached are still waiting, as in a live queue.
            Otherwise they are taken to be abandoned, and their tasks may be drawn again.
        random_only: Make no picks. Each draw's code holds its own chance, so this may change from plan to plan.
        to_come: How many more answers the expert is to give in all, if this plan is only a part of them.
        target: An error that the interval's upper end is to reach. The plan then takes the fewest answers to it.
    """
    if size < 0:
        raise ValueError(f"a review's size cannot be negative: got {size}")
    earlier = review.draws if queued else review.draws[review.draws["reached"]]
    start = int(earlier["step"].max()) + 1 if len(earlier) else 0
    rows, doubt = review.by_task(~review.checked), review.by_task(_stakes(review) * ~review.checked)
    free = rows > 0
    free[earlier["position"][earlier["position"] >= 0]] = False

    rng = np.random.default_rng([seed, start])
    batch = int(rng.integers(2**16))
    # The square root of doubt measures about as well as equal chances do, and corrects more on the way.
    weight, tie_break = np.sqrt(rows * (doubt + LEAST_DOUBT * rows)), 1e-9 * rng.random(len(free))
    groups, worth = _lessons(review, voters)
    asked = (groups > 0).T @ (~free).astype(float)
    pool, newest = int(free.sum()), review.arrived.max(initial=-np.inf)
    chosen, codes = [], []
    waiting = earlier[~earlier["reached"]]
    picks = 0 if random_only else _picks(review, max(to_come, len(waiting) + size), target)
    picks -= int((waiting["chance"] == 0).sum())
    steps = _may_pick(seed, picks_in_block(review))
    for step, may_pick in enumerate(islice(steps, start, start + min(size, pool)), start):
        at_random = not may_pick or picks <= 0
        if at_random:
            chances = weight * free / (weight @ free)
            task = rng.choice(len(free), p=chances)
        else:
            task = int(np.where(free, doubt + groups @ (worth / (1 + asked)) + tie_break, -1).argmax())
            picks -= 1
        chosen.append(task)
        codes.append(encode(Draw(batch, step, pool, newest, chances[task] if at_random else 0)))
        free[task] = False
        asked[groups.indices[groups.indptr[task] : groups.indptr[task + 1]]] += 1
        pool -= 1
    return pd.DataFrame({"task": review.tasks.take(np.array(chosen, int)), "draw": pd.Series(codes, dtype=str)})


def _picks(review: Review, answers: int, target: float | None) -> int:
    """How many of the coming answers should be picks."""
    ahead = forecast(review, target)
    needed = None if target is None else ahead.reviews_for(target)
    return int(ahead.picks[min(needed or answers, len(ahead.picks) - 1)])


def _stakes(review: Review) -> np.ndarray:
    """Each verdict's doubt. Those that can be partly right share theirs out by their expected loss."""
    doubt, loss = 1 - review.confidence, review.losses["loss"]
    if not review.has_losses:
        return doubt
    share = loss / loss.groupby(review.question.to_numpy()).transform("mean")
    return np.where(share.notna(), share * doubt[loss.notna()].mean(), doubt)


def _may_pick(seed: int, in_block: int) -> Iterator[bool]:
    """For each step. Their order is shuffled, so the expert cannot tell a pick from a random draw."""
    for block in count():
        yield from np.random.default_rng([seed, block, 1]).permutation(BLOCK) < in_block


def _lessons(review: Review, voters: pd.DataFrame | None) -> tuple[sparse.csr_array, np.ndarray]:
    """By task and group (a class or an annotator), the group's share of the task; and what each group is worth."""
    n_tasks = len(review.tasks)
    memberships = [] if review.label is None else [(review.task, review.label)]
    if voters is not None:
        task, worker = review.tasks.get_indexer(voters["task"]), pd.factorize(voters["worker"])[0]
        memberships.append((task[task >= 0], worker[task >= 0]))
    blocks = [sparse.csr_array((n_tasks, 1))]
    for task, group in memberships:
        share = 1 / np.bincount(task)[task]
        blocks.append(sparse.csr_array((share, (task, group)), shape=(n_tasks, group.max(initial=0) + 1)))
    groups = sparse.hstack(blocks, format="csr")
    sizes = (groups > 0).sum(axis=0)
    return groups, TEACHING * sizes / (sizes + BUSY)
