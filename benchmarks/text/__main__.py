"""Word error beside ROVER and the medoid, how true the claims are, spending by gain, time and memory."""

import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import pandas as pd
from rapidfuzz.distance import Levenshtein

from benchmarks.command import run
from benchmarks.text.constants import NO_GOLD, constants
from benchmarks.text.long import long_texts
from crowdjury import draw_review, infer_answers, kinds
from crowdjury.engines import text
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

REVIEWS, ANSWERS = 20, 40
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


def _timed(call: Callable[..., Any], *arguments: Any) -> tuple[Any, float]:
    start = time.process_time()
    return call(*arguments), time.process_time() - start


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
            crowd = whole.first(count)
            (judged, ours_took), (theirs, rover_took) = _timed(_judged, crowd), _timed(rover, crowd.votes)
            _, engine_took = _timed(text.fit, crowd.votes, NO_GOLD)
            row = _row(crowd, *judged, rover=theirs, medoid=medoid(crowd.votes))
            rows[f"{title}, {count} votes"] = row | {"time": ours_took / rover_took, "fit": engine_took / rover_took}
        judgement = spend(whole)
        rows[f"{title}, by gain"] = _row(whole, judgement.tasks, judgement.questions[0])
    table, methods = pd.DataFrame(rows).T, {"crowdjury": "ours", "ROVER": "rover", "Medoid": "medoid"}
    errors = {title: f"{{{name}:.2f}} ({{{name}_held:.2f}})" for title, name in methods.items()}
    out.publish(
        "text-public", table, {"Set": "{index}", "Votes": "{votes:.2f}", **errors, "Time": "{time:.2f} ({fit:.2f})"}
    )
    out.publish("text-claims", table, {"Set": "{index}"} | CLAIMS)


def reviewed(data: Path | None, out: Output) -> None:
    """The truth stands in for the expert, on the held-out clips with three votes each."""
    rows = []
    for name in (each for each in SPEECH if data and (data / each).is_dir()):
        crowd = public(data, name).first(3)
        votes = crowd.votes[crowd.votes["task"].isin(crowd.half(held_out=True).index)]
        before = infer_answers(votes, "text")
        for seed in range(REVIEWS):
            sheet = draw_review(before, ANSWERS, seed=seed)
            after = infer_answers(votes, "text", review=sheet.assign(answer=sheet["task"].map(crowd.truth)))
            loss, size = kinds.named("text").distance.losses(
                QUESTION, after.tasks["answer"], crowd.truth[after.tasks.index]
            )
            found, error = after.quality, loss.sum() / size.sum()
            rows.append(
                (
                    name.removeprefix("text/"),
                    error,
                    found.estimate,
                    found.low,
                    found.high,
                    found.low <= error <= found.high,
                )
            )
    if rows:
        table = pd.DataFrame(rows, columns=["set", "real", "measured", "low", "high", "held"]).groupby("set").mean()
        columns = {"Set": "{set}", "Real": "{real:.1%}", "Measured": "{measured:.1%}"}
        out.publish("text-review", table, columns | {"Interval": "{low:.1%} to {high:.1%}", "It held": "{held:.0%}"})


def simulated(_data: Path | None, out: Output) -> None:
    rows = {}
    for name, team in SCENARIOS.items():
        crowd = simulate(team, seed=1)
        tasks, question = _judged(crowd)
        loss, size = kinds.named("text").distance.losses(QUESTION, medoid(crowd.votes), crowd.truth)
        rows[name] = claims(tasks, question, crowd.truth) | {"medoid": loss.sum() / size.sum()}
    out.publish("text-simulated", pd.DataFrame(rows).T, {"Team": "{index}", "Medoid": "{medoid:.1%}"} | CLAIMS)


if __name__ == "__main__":
    run(real, reviewed, simulated, long_texts, constants)
