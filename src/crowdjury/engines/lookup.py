"""What a fit learnt about each annotator, or each of some other keys, with a default for those it has not met."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from crowdjury.engines.ids import as_index


@dataclass(frozen=True)
class Lookup:
    keys: Any  # distinct: a list of ids, or an array of integers
    values: np.ndarray  # along the last axis, one for each key and then the default

    @classmethod
    def of(cls, keys: pd.Index | np.ndarray, values: np.ndarray, default: Any = 0) -> "Lookup":
        """`values` has the keys along its last axis."""
        last = np.broadcast_to(np.asarray(default)[..., None], (*values.shape[:-1], 1))
        is_plain = isinstance(keys, np.ndarray) and keys.dtype != object
        return cls(keys if is_plain else keys.tolist(), np.concatenate([values, last], axis=-1))

    def __getitem__(self, keys: pd.Index | np.ndarray) -> np.ndarray:
        known = as_index(self.keys) if isinstance(self.keys, list) else pd.Index(self.keys)
        return self.values.take(known.get_indexer(pd.Index(keys, tupleize_cols=False)), axis=-1)


def joint_keys(one: np.ndarray, other: np.ndarray) -> np.ndarray:
    """A key for each pair of codes, which is the same whichever other pairs there are."""
    return (one.astype(np.int64) << 24) + other
