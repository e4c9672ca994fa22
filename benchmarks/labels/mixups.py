"""How often a mix-up is named as grown: in steady simulated crowds, and in one where it has."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from benchmarks.command import run
from crowdjury.model.columns import table_of, take
from crowdjury.readmodel.annotators import compare
from crowdjury.readmodel.days import days_of
from crowdjury.readmodel.growth import grown_mixup
from kit.crowds import weeks
from kit.output import Output
from kit.parts import saved

FIRST_SEED = 1000  # the thresholds were chosen on those from 0
SCENARIOS: dict[str, tuple[int, dict[str, Any]]] = {
    "Steady": (100, {"ambiguity": weeks.steady}),
    "Steady, with another mix of classes each day": (40, {"ambiguity": weeks.steady, "batches": True}),
    "The old mix-up is mended": (40, {"ambiguity": weeks.mended_pair}),
    "One annotator begins to guess": (40, {"ambiguity": weeks.steady, "falls": True}),
    "A new mix-up at the last weekend": (40, {"ambiguity": weeks.new_pair}),
}


def measure(seed: int, made: dict[str, Any]) -> dict[str, float]:
    """A look at the end of each day, at the votes so far. The verdicts are those of the last day."""
    judgement = weeks.weeks(seed=seed, **made).judge()
    [question], tasks, answers = judgement.questions, table_of(judgement.tasks), table_of(judgement.answers)
    answers |= {"task_row": answers["task"].astype(int) - 1, "day": days_of(answers["stamp"])}
    votes, shown = compare(question, answers, tasks), np.ones(len(judgement.tasks), bool)
    found = [grown_mixup(0, question, take(votes, votes["day"] <= day), shown) for day in np.unique(votes["day"])]
    is_new = made["ambiguity"] is weeks.new_pair
    right = [
        is_new and day >= weeks.WEEKEND and each is not None and (each.one, each.other) == ("Shipping", "Returns")
        for day, each in enumerate(found)
    ]
    false = [each is not None and not is_right for each, is_right in zip(found, right, strict=True)]
    return {"looks": 100 * np.mean(false), "ever": 100 * any(false), "found": 100 * right[-1] if is_new else np.nan}


def over_seeds(seeds: int, made: dict[str, Any]) -> pd.Series:
    return (
        pd.DataFrame(measure(seed, made) for seed in range(FIRST_SEED, FIRST_SEED + seeds)).assign(seeds=seeds).mean()
    )


def main(_data: Path | None, out: Output) -> None:
    means = {name: saved(out.folder, f"labels, mixups, {name}", over_seeds, *each) for name, each in SCENARIOS.items()}
    columns = {
        "Crowd": "{crowd}",
        "Seeds": "{seeds:.0f}",
        "Days with a false alarm, %": "{looks:.2f}",
        "Seeds with any, %": "{ever:.0f}",
        "Named by Sunday night, %": "{found:.0f}",
    }
    out.publish("labels-mixups", pd.DataFrame(means).T.rename_axis("crowd"), columns)


if __name__ == "__main__":
    run(main)
