"""From each option's chance to the chance that a whole answer is right."""

import numpy as np

from crowdjury.engines.sets.votes import Cells, SetVotes


def overall(cells: Cells, applies: np.ndarray) -> np.ndarray:
    """The chance that each cell applies, from its chance if its parent does."""
    chance = applies.copy()
    for depth in range(1, cells.depth.max(initial=0) + 1):
        level = cells.depth == depth
        chance[level] *= chance[cells.parent[level]]
    return chance


def chance_right(
    votes: SetVotes, applies: np.ndarray, task: np.ndarray, ticks: tuple[np.ndarray, np.ndarray], tolerance: int
) -> np.ndarray:
    """For answers to `task` that tick (answer, cell), the chance that at most `tolerance` nodes are wrong.

    The number of wrong nodes has a generating function E[x ** wrong], which is a product over the tree. Its values on a
    small circle give its first coefficients by a Fourier transform (Abate and Whitt, 1992).
    """
    cells = votes.cells
    start = np.searchsorted(cells.task, task)
    count = np.searchsorted(cells.task, task, "right") - start
    # A row for each answer and each cell of its task, and after those a root for each answer.
    answer, shift = np.repeat(np.arange(len(task)), count), np.cumsum(count) - count - start
    cell = np.arange(len(answer)) - shift[answer]
    parent = np.where(cells.parent[cell] < 0, len(cell) + answer, cells.parent[cell] + shift[answer])
    ticked = np.zeros(len(cell) + len(task), int)
    ticked[ticks[1] + shift[ticks[0]]] = 1
    levels = [np.flatnonzero(cells.depth[cell] == depth) for depth in range(cells.depth.max(initial=0), -1, -1)]
    in_branch = ticked.copy()
    for rows in levels:
        np.add.at(in_branch, parent[rows], in_branch[rows])

    def generating(x: complex) -> np.ndarray:
        below = np.ones(len(ticked), complex)  # of a node's descendants, if it applies
        for rows in levels:
            chance, if_so, if_not = applies[cell[rows]], below[rows] * x ** (1 - ticked[rows]), x ** in_branch[rows]
            if votes.tree.single:  # the chances of siblings add up, with that of none of them
                np.add.at(below, parent[rows], chance * (if_so / if_not - 1))
            np.multiply.at(below, parent[rows], if_not if votes.tree.single else chance * if_so + (1 - chance) * if_not)
        return below[len(cell) :]

    powers = np.arange(min(tolerance, count.max(initial=0)) + 1)
    radius = 1e-8 ** (1 / len(powers))
    values = [generating(x) for x in radius * np.exp(2j * np.pi * powers / len(powers))]
    return np.clip(radius**-powers @ np.fft.fft(values, axis=0).real / len(powers), 0, 1).round(6)
