"""Models as evidence: on real votes with six language models, and on simulated ones. The tests use these too."""

from pathlib import Path

import pandas as pd

from benchmarks.command import run
from crowdjury import infer_labels
from kit.crowds.labels_metrics import score
from kit.crowds.labels_models import MODELS, SETS, model, real, team
from kit.output import Output, cells, same

SEEDS = 10
VOTES = {"1 vote": 1, "1 or 2 votes": (1, 2), "2 votes": 2}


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


def main(data: Path | None, out: Output) -> None:
    if data is not None and (data / "models").is_dir():
        table = pd.concat({name: real(data, name) for name in SETS})
        means = table.groupby(level=1, sort=False).mean()
        columns = {"Evidence": "{index}"} | same(SETS, ".1f")
        columns |= {"Mean": "{error_pct:.1f}", "Mean log-loss": "{log_loss:.3f}"}
        out.publish("labels-models", means.join(table["error_pct"].unstack(0)), columns)
    else:
        print("Skipping real models: --data has no models folder. docs/benchmarks.md gives the source.")
    table = pd.concat({name: simulated(votes) for name, votes in VOTES.items()}, names=["votes", "model"])
    table = cells(table, "{error_pct:.1f} / {log_loss:.3f}").unstack("votes").loc[list(MODELS), list(VOTES)]
    out.publish("labels-models-simulated", table.rename_axis("Model"))
    table = cells(replacements(), "{yes:.0f} / {no:.0f}").unstack("model").rename(columns="Right on {:.0%}".format)
    out.publish("labels-models-replace", table.rename_axis("Tasks"))


if __name__ == "__main__":
    run(main)
