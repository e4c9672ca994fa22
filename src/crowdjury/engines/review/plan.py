"""What to ask the expert: picks that remove the most error, mixed with random draws that measure what is left."""

from collections.abc import Iterator
from itertools import count, islice, repeat

import numpy as np
import pandas as pd
from scipy import sparse

from crowdjury.engines.review.draws import Draw, encode
from crowdjury.engines.review.state import Review

BLOCK = 20
RANDOM_IN_BLOCK = 10
"""Of every BLOCK steps, this many are random draws."""
LEAST_DOUBT = 0.03
"""Added to each verdict's doubt, so that the surest task has about a quarter of the chance of a toss-up."""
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
) -> pd.DataFrame:
    """The next `size` tasks, or as many as are left: columns `task` and `draw`. Ask them in this order.

    Each step is a pick, or a random draw from all tasks not yet listed. So the list is a sound review wherever the
    expert stops.

    Args:
        review: From `assess`.
        size: How many tasks to add.
        seed: The same review and seed give the same plan.
        voters: Columns `task` and `worker`. With it, picks favour annotators whom the expert has seldom checked.
        queued: Whether earlier draws that the expert has not reached are still waiting, as in a live queue.
            Otherwise they are taken to be abandoned, and their tasks may be drawn again.
        random_only: Make no picks. Each draw's code holds its own chance, so this may change from plan to plan.
    """
    if size < 0:
        raise ValueError(f"a review's size cannot be negative: got {size}")
    earlier = review.draws if queued else review.draws[review.draws["reached"]]
    start = int(earlier["step"].max()) + 1 if len(earlier) else 0
    rows, doubt = review.by_task(~review.checked), review.by_task((1 - review.confidence) * ~review.checked)
    free = rows > 0
    free[earlier["position"][earlier["position"] >= 0]] = False

    rng = np.random.default_rng([seed, start])
    batch = int(rng.integers(2**16))
    weight, tie_break = draw_weight(rows, doubt), 1e-9 * rng.random(len(free))
    groups, worth = _lessons(review, voters)
    asked = (groups > 0).T @ (~free).astype(float)
    pool, newest = int(free.sum()), review.arrived.max(initial=-np.inf)
    chosen, codes = [], []
    steps = repeat(True) if random_only else random_steps(seed)
    for step, at_random in enumerate(islice(steps, start, start + min(size, pool)), start):
        if at_random:
            chances = weight * free / (weight @ free)
            task = rng.choice(len(free), p=chances)
        else:
            task = int(np.where(free, doubt + groups @ (worth / (1 + asked)) + tie_break, -1).argmax())
        chosen.append(task)
        codes.append(encode(Draw(batch, step, pool, newest, chances[task] if at_random else 0)))
        free[task] = False
        asked[groups.indices[groups.indptr[task] : groups.indptr[task + 1]]] += 1
        pool -= 1
    return pd.DataFrame({"task": review.tasks.take(np.array(chosen, int)), "draw": pd.Series(codes, dtype=str)})


def draw_weight(rows: np.ndarray, doubt: np.ndarray) -> np.ndarray:
    """By task. The square root of doubt measures about as well as equal chances do, and corrects more on the way."""
    return np.sqrt(rows * (doubt + LEAST_DOUBT * rows))


def random_steps(seed: int) -> Iterator[bool]:
    """Whether each step is a random draw."""
    for block in count():
        yield from np.random.default_rng([seed, block, 1]).permutation(BLOCK) < RANDOM_IN_BLOCK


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
