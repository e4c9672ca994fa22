"""Earlier comparisons tell of the people who made them. Their items are kept apart, so they rank nothing here."""

from collections.abc import Collection, Mapping
from dataclasses import replace

import pandas as pd

from crowdjury.engines.pairs import RankingResult
from crowdjury.kinds.comparison.layout import Layout
from crowdjury.model.earlier import EarlierTask
from crowdjury.model.tasks import Id

_EARLIER = "(earlier item)"  # begins the name of each of their items, and is that of their group


def earlier_sides(tasks: Mapping[Id, EarlierTask], layout: Layout) -> pd.DataFrame:
    """As `Layout.sides`. Tasks that had verdicts of their own must not come to share one."""
    rows = [
        [f"{_EARLIER} {item}" for item in task.items]
        if task.items and (task.shares_verdict or layout.per_task)
        else [f"{_EARLIER} {id_} {side}" for side in ("left", "right")]
        for id_, task in tasks.items()
    ]
    sides = pd.DataFrame(rows, pd.Index(list(tasks), dtype=object), ["left", "right"], object)
    return sides.assign(group=_EARLIER) if "group" in layout.sides else sides


def without_earlier(result: RankingResult, tasks: Collection[Id], has_groups: bool) -> RankingResult:
    items = result.items[~result.items.index.astype(str).str.startswith(_EARLIER)]
    pairs = result.pairs[result.pairs["higher"].isin(items.index)].reset_index(drop=True)
    if not has_groups:  # the engine has numbered them, with the earlier ones
        number = {group: at for at, group in enumerate(sorted(items["group"].unique()))}
        items, pairs = (table.assign(group=table["group"].map(number)) for table in (items, pairs))
    alone = result.without_models and without_earlier(result.without_models, tasks, has_groups)
    return replace(
        result,
        tasks=result.tasks[~result.tasks.index.isin(tasks)],
        weights=result.weights[~result.weights["task"].isin(tasks)],
        items=items,
        pairs=pairs,
        without_models=alone,
    )
