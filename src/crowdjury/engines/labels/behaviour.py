"""How workers answer: a confusion matrix for each worker and type of task, built from effects that share strength.

For a task of type t and class c, worker w gives answer k with probability proportional to the exponential of

    [k = c] x skill(t, w)  +  bias(k, t, w)  +  mix-up(k, c, w)

and each of the three is a sum of effects, the crowd's and the worker's own, with normal priors. A newcomer is
therefore an average member of this crowd, and earns a matrix of their own only as their votes add up.

Arrays are indexed (answer, type, class, worker): NumPy is slow along a short last axis, so workers come last.
"""

from dataclasses import dataclass

import numpy as np

from crowdjury.engines.labels.votes import LabelVotes

USUAL_SKILL = {1: (1.5,), 2: (2.2, 0.6)}
"""By number of types, the prior log-odds of a right answer: 82% with one type, 90% and 65% with two."""
CARRY_OVER = {True: 0.9, False: 0.5}
"""How much of a worker's edge on easy tasks shows on hard ones: less where no effect `by_type` can take it back."""


@dataclass(frozen=True)
class Effect:
    axes: str
    """What it varies with: k answer, t type, c class, w worker."""
    spread: float
    """The standard deviation of its prior, in log-odds."""


EFFECTS = {
    "crowd_skill": Effect("t", 0.5),
    "skill": Effect("w", 0.7),
    "skill_by_type": Effect("tw", 0.5),
    "bias": Effect("kw", 0.5),
    "bias_by_type": Effect("ktw", 0.25),
    "crowd_mix_up": Effect("kc", 0.6),
    "mix_up": Effect("kcw", 0.3),
}


class Behaviour:
    """The map from one flat vector of effects to the log-probability of every answer, and its gradient.

    Without `by_type`, no worker has effects of their own on each type, and a second type costs only two numbers: its
    share and the crowd's skill on it.
    """

    def __init__(self, votes: LabelVotes, n_types: int, by_type: bool) -> None:
        sizes = {"k": votes.n_classes, "t": n_types, "c": votes.n_classes, "w": votes.n_workers}
        self._n_classes = votes.n_classes
        self._carry_over = np.array([1, CARRY_OVER[by_type]])[:n_types]
        self._usual_skill = np.array(USUAL_SKILL[n_types]) + np.log(votes.n_classes - 1)
        unused = () if by_type else ("skill_by_type", "bias_by_type")
        self._places: dict[str, tuple[slice, tuple[int, ...]]] = {}
        spreads, evidence, start = [], [], 0
        for name, effect in EFFECTS.items():
            shape = tuple(sizes[axis] for axis in effect.axes)
            size = int(np.prod(shape))
            self._places[name] = slice(start, start + size), shape
            start += size
            spreads.append(np.full(size, 0.0 if name in unused else effect.spread))
            cells = np.prod([sizes[axis] for axis in effect.axes if axis != "w"])
            seen = votes.per_worker if "w" in effect.axes else len(votes.task)
            evidence.append(np.broadcast_to(seen / cells * (2 if "k" in effect.axes else 1), shape).ravel())
        self.spread = np.concatenate(spreads)
        self.votes_behind = np.concatenate(evidence)
        """Roughly how many votes bear on each effect."""
        counts = [len(each) for each in spreads]
        self.overlaps = np.repeat([{"k", "w"} <= set(effect.axes) for effect in EFFECTS.values()], counts)
        """True for a worker's biases and mix-ups, which move the same log-odds as each other."""

    def log_confusion(self, vector: np.ndarray) -> np.ndarray:
        return self._log_confusion(self._effects(vector))

    def newcomer(self, vector: np.ndarray) -> np.ndarray:
        """`log_confusion` for a worker who has no effects of their own, without the axis of workers."""
        effect = self._effects(vector)
        none = {name: np.zeros((*each.shape[:-1], 1)) for name, each in effect.items() if "w" in EFFECTS[name].axes}
        return self._log_confusion(effect | none)[..., 0]

    def _effects(self, vector: np.ndarray) -> dict[str, np.ndarray]:
        return {name: vector[place].reshape(shape) for name, (place, shape) in self._places.items()}

    def _log_confusion(self, effect: dict[str, np.ndarray]) -> np.ndarray:
        bias = effect["bias"][:, None] + effect["bias_by_type"]
        mix_up = effect["crowd_mix_up"][:, :, None] + effect["mix_up"]
        logits = bias[:, :, None] + mix_up[:, None]
        skill = self._carry_over[:, None] * effect["skill"] + effect["skill_by_type"]
        classes = np.arange(self._n_classes)
        logits[classes, :, classes] += skill + (self._usual_skill + effect["crowd_skill"])[:, None]
        logits -= logits.max(axis=0)
        return logits - np.log(np.exp(logits).sum(axis=0))

    def gradient(self, log_confusion: np.ndarray, counts: np.ndarray) -> np.ndarray:
        """The gradient of (counts x log_confusion).sum(), with the counts held fixed."""
        surplus = counts - counts.sum(axis=0) * np.exp(log_confusion)
        skill, bias, mix_up = np.einsum("ktkw->tw", surplus), surplus.sum(axis=2), surplus.sum(axis=1)
        slopes = {
            "crowd_skill": skill.sum(axis=1),
            "skill": self._carry_over @ skill,
            "skill_by_type": skill,
            "bias": bias.sum(axis=1),
            "bias_by_type": bias,
            "crowd_mix_up": mix_up.sum(axis=2),
            "mix_up": mix_up,
        }
        return np.concatenate([slopes[name].ravel() for name in EFFECTS])
