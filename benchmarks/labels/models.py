"""Models as evidence: on real votes with six language models, and on simulated ones. The tests use these too."""

from pathlib import Path

import pandas as pd

from benchmarks.command import report, run
from crowdjury.engines.labels import infer_labels
from kit.crowds.labels_metrics import score
from kit.crowds.labels_models import MODELS, SETS, model, real, team

SEEDS = 10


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
        print("Skipping real models: --data has no models folder. docs/benchmarks.md gives the source.")
    table = pd.concat({str(votes): simulated(votes) for votes in (1, (1, 2), 2)}, names=["votes", "model"])
    report(table, "Simulated: five annotators who are 85% right, and a model", out / "labels-models-simulated.csv")
    report(replacements(), "Simulated: can the model replace them?", out / "labels-models-replace.csv")


if __name__ == "__main__":
    run(main)
