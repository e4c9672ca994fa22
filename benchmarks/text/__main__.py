"""Word error beside ROVER and the medoid, how true the claims are, spending by gain, time and memory."""

import time
from pathlib import Path

import numpy as np
import pandas as pd
from rapidfuzz.distance import Levenshtein

from benchmarks.command import run
from benchmarks.text.constants import constants
from benchmarks.text.long import long_texts
from crowdjury import infer_answers, kinds
from crowdjury.model.questions import Question
from kit.crowds.texts import (
    QUESTION,
    SCENARIOS,
    SPEECH,
    TRANSLATIONS,
    Crowd,
    public,
    simulate,
    spend,
    word_error,
    words,
)
from kit.output import Output

CLAIMS = {
    "Word error: claimed, real": "{claimed:.1%}, {real:.1%}",
    "Confidence: claimed, right": "{confidence:.0%}, {right:.0%}",
    "Sure": "{sure:.0%}",
    "Right when sure": "{sure_right:.0%}",
}


def rover(votes: pd.DataFrame) -> pd.Series:
    from crowdkit.aggregation import ROVER

    return ROVER(words, " ".join, silent=True).fit_predict(votes.rename(columns={"answer": "text"}))


def medoid(votes: pd.DataFrame) -> pd.Series:
    def central(texts: pd.Series) -> str:
        each = texts.map(words)
        return texts[each.map(lambda own: sum(Levenshtein.distance(own, other) for other in each)).idxmin()]

    return votes.groupby("task")["answer"].agg(central)


def claims(tasks: pd.DataFrame, question: Question, truth: pd.Series) -> dict[str, float]:
    """`tasks` are a judgement's. A task is sure at a confidence of 0.9."""
    own, kind = tasks.set_index("task").loc[truth.index], kinds.named("text")
    loss, size = kind.distance.losses(question, own["verdict"], truth)
    right, sure = pd.Series(kind.agree(question, own["verdict"], truth), own.index), own["confidence"] >= 0.9
    return {
        "claimed": own["loss"].sum() / own["size"].sum(),
        "real": loss.sum() / size.sum(),
        "confidence": own["confidence"].mean(),
        "right": right.mean(),
        "sure": sure.mean(),
        "sure_right": right[sure].mean(),
    }


def _judged(crowd: Crowd) -> tuple[pd.DataFrame, Question]:
    judgement = infer_answers(crowd.votes, "text")._judgement
    return judgement.tasks, judgement.questions[0]


def _row(crowd: Crowd, tasks: pd.DataFrame, question: Question, **peers: pd.Series) -> dict[str, float]:
    row, held_out = {"votes": tasks["votes"].mean()}, crowd.half(held_out=True)
    for name, answers in {"ours": tasks.set_index("task")["verdict"], **peers}.items():
        row |= {name: word_error(answers, crowd.truth), f"{name}_held": word_error(answers, held_out)}
    return row | claims(tasks, question, held_out)


def real(data: Path | None, out: Output) -> None:
    if data is None or not all((data / name).is_dir() for name in (*SPEECH, TRANSLATIONS)):
        print(f"Skipping real texts: --data needs {', '.join(SPEECH)} and {TRANSLATIONS}. See docs/benchmarks.md.")
        return
    rows = {}
    for name in (*SPEECH, TRANSLATIONS):
        whole, title = public(data, name), name.removeprefix("text/")
        _judged(whole.first(1)), rover(whole.votes[:2])  # so that no import is timed
        for count in (3, 7):
            crowd, clock = whole.first(count), [time.process_time()]
            judged, clock = _judged(crowd), [*clock, time.process_time()]
            theirs, (ours_took, rover_took) = rover(crowd.votes), np.diff([*clock, time.process_time()])
            row = _row(crowd, *judged, rover=theirs, medoid=medoid(crowd.votes))
            rows[f"{title}, {count} votes"] = row | {"time": ours_took / rover_took}
        judgement = spend(whole)
        rows[f"{title}, by gain"] = _row(whole, judgement.tasks, judgement.questions[0])
    table, methods = pd.DataFrame(rows).T, {"crowdjury": "ours", "ROVER": "rover", "Medoid": "medoid"}
    errors = {title: f"{{{name}:.2f}} ({{{name}_held:.2f}})" for title, name in methods.items()}
    out.publish("text-public", table, {"Set": "{index}", "Votes": "{votes:.2f}", **errors, "Time": "{time:.2f}"})
    out.publish("text-claims", table, {"Set": "{index}"} | CLAIMS)


def simulated(_data: Path | None, out: Output) -> None:
    rows = {}
    for name, team in SCENARIOS.items():
        crowd = simulate(team, seed=1)
        tasks, question = _judged(crowd)
        loss, size = kinds.named("text").distance.losses(QUESTION, medoid(crowd.votes), crowd.truth)
        rows[name] = claims(tasks, question, crowd.truth) | {"medoid": loss.sum() / size.sum()}
    out.publish("text-simulated", pd.DataFrame(rows).T, {"Team": "{index}", "Medoid": "{medoid:.1%}"} | CLAIMS)


if __name__ == "__main__":
    run(real, simulated, long_texts, constants)
