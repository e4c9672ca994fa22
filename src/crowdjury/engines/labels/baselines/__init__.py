"""The engines that `hard-easy` is measured against. Each judges all the votes at once, and keeps no parameters."""

from collections.abc import Callable
from functools import partial

from crowdjury.engines.labels.baselines import dawid_skene, majority, reliability, spectral
from crowdjury.engines.labels.result import LabelFit
from crowdjury.engines.labels.votes import LabelVotes

_Engine = Callable[[LabelVotes], LabelFit]

ANY_CLASSES: dict[str, _Engine] = {"dawid-skene": dawid_skene.dawid_skene, "majority": majority.majority}
TWO_CLASSES: dict[str, _Engine] = {
    "er": partial(spectral.one_type, method=reliability.ratio_of_eigenvectors),
    "te": partial(spectral.one_type, method=reliability.triangular),
    "pgd": partial(spectral.one_type, method=reliability.projected_gradient),
    "er-split": partial(spectral.two_types, method=reliability.ratio_of_eigenvectors),
    "te-split": partial(spectral.two_types, method=reliability.triangular),
    "pgd-split": partial(spectral.two_types, method=reliability.projected_gradient),
}
