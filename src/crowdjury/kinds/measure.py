"""The figure that says how good a set of verdicts is, such as their error or their F1.

Each verdict has a `loss` and a `size`, and both add up over tasks. The figure follows from total loss over total size.

    measure   loss                               size
    error     1 if it is wrong                   1
    F1        its wrong and its missing items    the items of the verdict and of the truth
    RMSE      its squared error                  1
    words     its wrong, extra and missing words the words of the truth
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class Measure:
    name: str  # as it stands in a sentence
    of_ratio: Callable[[float], float] = float  # the figure, from total loss over total size
    pattern: str = "{:.1%}"  # for writing the figure
    power: int = 1  # of the distance, in the loss
    higher_is_better: bool = False

    def figure(self, loss: np.ndarray, size: np.ndarray) -> float:
        total = float(np.sum(size))
        return self.of_ratio(float(np.sum(loss)) / total if total else 0.0)

    def text(self, figure: float) -> str:
        return self.pattern.format(figure)


ERROR = Measure("error")
F1 = Measure("F1", lambda ratio: 1 - ratio, "{:.2f}", higher_is_better=True)
RMSE = Measure("RMSE", lambda ratio: ratio**0.5, "{:.3g}", power=2)
WORD_ERROR = Measure("word error")
WORDING = Measure("difference in wording")  # the same sum for free writing, where a good answer differs too
MISORDERED = Measure("share out of order")
