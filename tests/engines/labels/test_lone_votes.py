"""Projects in which most tasks have one vote."""

import numpy as np
import pandas as pd
import pytest

from crowdjury.engines.labels import infer_labels


@pytest.mark.parametrize("engine", ["hard-easy", "dawid-skene"])
@pytest.mark.parametrize(("n_workers", "overlapped"), [(1, 0), (10, 0), (100, 0), (10, 60)])
def test_lone_votes_of_sound_workers_stand_with_modest_confidence(engine: str, n_workers: int, overlapped: int) -> None:
    random = np.random.default_rng(0)
    truth = random.random(600) < 0.4
    rows = [
        (task, (task + turn) % n_workers, int(truth[task] ^ (random.random() < 0.1)))
        for task in range(600)
        for turn in range(3 if task < overlapped else 1)
    ]
    votes = pd.DataFrame(rows, columns=["task", "worker", "label"])
    lone = votes[votes["task"] >= overlapped].set_index("task")["label"]
    tasks = infer_labels(votes, engine).tasks.loc[lone.index]
    assert (tasks["label"] == lone).mean() > 0.98
    assert 0.65 < tasks["confidence"].mean() < 0.93
