"""A judgement's digest, read straight from memory."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from crowdjury.model.judgement import Judgement
from crowdjury.model.tasks import Id
from crowdjury.readmodel.digest import Extent, Row, digest


class MemoryResult:
    def __init__(self, judgement: Judgement) -> None:
        self._digest, self._data = digest(judgement), judgement.data
        self.summary = self._digest.summary
        self.extents: Mapping[str, Extent] = self._digest.extents

    def rows(self, table: str, numbers: Iterable[int]) -> list[Row]:
        at = np.fromiter(numbers, int)
        columns = {name: column[at].tolist() for name, column in self._digest.tables[table].items()}
        columns["row"] = at.tolist()
        return [
            {name: None if cell != cell else cell for name, cell in zip(columns, cells, strict=True)}  # NaN is a gap
            for cells in zip(*columns.values(), strict=True)
        ]

    def listed(self, listing: str, positions: Sequence[int]) -> list[int]:
        return self._digest.listings[listing][np.array(positions, int)].tolist()

    def data(self, tasks: Iterable[Id]) -> dict[Id, Mapping[str, Any]]:
        return {task: self._data[task] for task in tasks}
