"""Models as evidence: on real votes with six language models, and on simulated ones. The tests use these too."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.command import report, run
from benchmarks.labels.crowds import Crowd, simulate, skills
from benchmarks.labels.metrics import score
from crowdjury.engines.labels import infer_labels

SETS = ("cebab_aspects", "framing", "wax")
SEEDS = 10


def load(data: Path, name: str) -> tuple[pd.DataFrame, pd.DataFrame, pd.Series]:
    votes, models, truth = (
        pd.read_csv(data / "models" / name / f"{part}.csv") for part in ("votes", "models", "truth")
    )
    return votes, models, truth.set_index("task")["label"]


def second_votes_where_doubtful(votes: pd.DataFrame, models: pd.DataFrame | None, share: float = 0.3) -> pd.DataFrame:
    """One vote on every task, and the second on the share of tasks that are least sure after it."""
    is_first = ~votes["task"].duplicated()
    confidence = infer_labels(votes[is_first], models=models).tasks["confidence"].round(9)
    doubtful = confidence.sample(frac=1, random_state=0).nsmallest(round(share * len(confidence))).index
    return votes[is_first | votes["task"].isin(doubtful)]


def real(data: Path, name: str) -> pd.DataFrame:
    votes, models, truth = load(data, name)
    votes = votes.astype({"label": "category"})
    first = votes.drop_duplicates("task")
    settings = {
        "1 vote": (first, None),
        "2 votes": (votes, None),
        "1 vote and models": (first, models),
        "1.3 votes and models": (second_votes_where_doubtful(votes, models), models),
        "2 votes and models": (votes, models),
    }
    return pd.DataFrame(
        {key: score(infer_labels(v, models=m).probabilities, truth) for key, (v, m) in settings.items()}
    ).T


def model(seed: int, crowd: Crowd, accuracy: float | np.ndarray, name: str = "model") -> pd.DataFrame:
    """A model that errs independently of people. Its `accuracy` may differ by task, and is its score."""
    rng, n_tasks, n_classes = np.random.default_rng([seed, 3]), len(crowd.truth), crowd.shares.shape[1]
    miss = np.where(rng.random(n_tasks) < accuracy, 0, rng.integers(1, n_classes, n_tasks))
    label = (crowd.truth + miss) % n_classes
    return pd.DataFrame({"task": np.arange(n_tasks), "model": name, "label": label, "score": accuracy})


def team(seed: int, votes: int | tuple[int, int] = 2, n_tasks: int = 600, accuracy: float = 0.85) -> Crowd:
    return simulate(seed, skills(seed, 5, easy=accuracy), n_tasks, votes, hard_share=0)


MODELS: dict[str, Callable[[int, Crowd], pd.DataFrame | None]] = {
    "none": lambda seed, crowd: None,
    "random": lambda seed, crowd: model(seed, crowd, 0.5),
    "70% right": lambda seed, crowd: model(seed, crowd, 0.7),
    "85% right": lambda seed, crowd: model(seed, crowd, 0.85),
    "six copies of it": lambda seed, crowd: pd.concat(model(seed, crowd, 0.85, f"copy {n}") for n in range(6)),
    "85% right, with scores": lambda seed, crowd: model(
        seed, crowd, 1 - np.random.default_rng([seed, 4]).random(len(crowd.truth)) ** (7 / 3) / 2
    ),
}


def simulated(votes: int | tuple[int, int]) -> pd.DataFrame:
    scores = {}
    for seed in range(SEEDS):
        crowd = team(seed, votes)
        for name, draw in MODELS.items():
            scores[name, seed] = score(infer_labels(crowd.votes, models=draw(seed, crowd)).probabilities, crowd.truth)
    return pd.DataFrame(scores).T.groupby(level=0, sort=False).mean()


def replacements() -> pd.DataFrame:
    """The % of seeds in which the test says yes and no, beside people who are 85% right."""
    verdicts = {}
    for n_tasks in (100, 600):
        for accuracy in (0.6, 0.7, 0.85, 0.95):
            crowds = [team(seed, 2, n_tasks) for seed in range(2 * SEEDS)]
            results = [
                infer_labels(c.votes, "majority", models=model(seed, c, accuracy)) for seed, c in enumerate(crowds)
            ]
            said = pd.concat(result.models["can_replace"] for result in results)
            verdicts[n_tasks, accuracy] = {"yes": 100 * said.sum() / len(said), "no": 100 * (~said).sum() / len(said)}
    return pd.DataFrame(verdicts).T.rename_axis(["tasks", "model"])


def main(data: Path | None, out: Path) -> None:
    if data is not None and (data / "models").is_dir():
        table = pd.concat({name: real(data, name) for name in SETS})
        report(table, "People and models, set by set", out / "labels-models-sets.csv")
        report(table.groupby(level=1, sort=False).mean(), "People and models, means", out / "labels-models.csv")
    else:
        print("Skipping real models: --data has no models folder. docs/benchmarks-labels.md gives the source.")
    table = pd.concat({str(votes): simulated(votes) for votes in (1, (1, 2), 2)}, names=["votes", "model"])
    report(table, "Simulated: five annotators who are 85% right, and a model", out / "labels-models-simulated.csv")
    report(replacements(), "Simulated: can the model replace them?", out / "labels-models-replace.csv")


if __name__ == "__main__":
    run(main)
