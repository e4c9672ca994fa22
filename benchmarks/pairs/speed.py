"""Processor time and memory on simulated votes, as ratios to a peer or to a smaller run. Use one BLAS thread."""

from functools import partial
from pathlib import Path

import choix
import numpy as np
import pandas as pd

from benchmarks import command
from benchmarks.pairs.public import choix_input
from benchmarks.timing import costs
from crowdjury.engines.pairs import infer_ranking
from crowdjury.kinds.comparison.next_pairs import next_pairs
from kit.crowds import pairs as crowds
from kit.output import Output


def run(data: Path | None, out: Output) -> None:
    rng = np.random.default_rng(0)

    def recurring(items: int, votes: int) -> pd.DataFrame:
        return crowds.recurring(rng, crowds.crowd(rng, 200), items, votes, 1).votes.drop(columns="task")

    base, wide, team = recurring(1000, 100_000), recurring(10_000, 100_000), crowds.crowd(rng)
    items, games = choix_input(base)
    ranked = infer_ranking(wide)
    tiny_groups = crowds.one_off(rng, crowds.crowd(rng, 200), 33_333, 3).votes
    one_group = crowds.recurring(rng, crowds.crowd(rng, 200), 10_000, 33_333, 3).votes
    live = {
        "recurring": crowds.recurring(rng, team, 300, 2000, 4, ties=0.1),
        "one-off": crowds.one_off(rng, team, 2000, 4, ties=0.1),
    }
    # Each call, and the one that it is compared with.
    calls = {
        "choix, 1k items, 100k votes": (partial(choix.ilsr_pairwise, len(items), games, alpha=0.01), None),
        "bradley-terry, 1k items, 100k votes": (
            partial(infer_ranking, base, "bradley-terry"),
            "choix, 1k items, 100k votes",
        ),
        "cgem, 1k items, 100k votes": (partial(infer_ranking, base), "choix, 1k items, 100k votes"),
        "cgem, 1k items, 1M votes": (partial(infer_ranking, recurring(1000, 10**6)), "cgem, 1k items, 100k votes"),
        "cgem, 2k items, 100k votes": (partial(infer_ranking, recurring(2000, 10**5)), None),
        "cgem, 20k items, 1M votes": (partial(infer_ranking, recurring(20_000, 10**6)), "cgem, 2k items, 100k votes"),
        "cgem, one group, 33k tasks": (partial(infer_ranking, one_group), None),
        "cgem, 33k groups, 33k tasks": (
            partial(infer_ranking, tiny_groups, per_task=True),
            "cgem, one group, 33k tasks",
        ),
        "cgem, 10k items, 100k votes": (partial(infer_ranking, wide), None),
        "next_pairs, 100 among 10k items": (
            partial(next_pairs, ranked.items, ranked.pairs, 100),
            "cgem, 10k items, 100k votes",
        ),
    } | {
        f"cgem, {kind}, 2k tasks, 8k votes": (partial(infer_ranking, project.votes, per_task=project.per_task), None)
        for kind, project in live.items()
    }
    table = costs({name: call for name, (call, _) in calls.items()}, rounds=3)
    against = [other for _, other in calls.values()]
    table[["time ratio", "memory ratio"]] = table.to_numpy() / table.reindex(against).to_numpy()
    columns = {"Call": "{index}", "Seconds": "{seconds:.2f}", "MB": "{MB:.0f}", "Time ratio": "{time ratio:.2f}"}
    out.publish("pairs-speed", table.assign(against=against), columns | {"Against": "{against}"})


if __name__ == "__main__":
    command.run(run)
