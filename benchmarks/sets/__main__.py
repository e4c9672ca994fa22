"""Scores beside the plain rules, how often the confidence holds, and the votes that adaptive overlap saves."""

import json
from pathlib import Path

import pandas as pd

from benchmarks.command import run
from crowdjury import infer_answers, kinds
from crowdjury.judge.replay import Replay
from crowdjury.model.ballots import Ballots
from crowdjury.model.policy import make_policy
from crowdjury.model.questions import Form
from kit.crowds import sets
from kit.crowds.sets_metrics import score
from kit.output import Output

SEEDS = range(1, 6)  # seed 0 was in view when the defaults were chosen
REPLAYED = {
    "careful, 7 votes": lambda: sets.ticking(1, hit=0.9, false=0.01, votes=7),
    "one path, 7 votes": lambda: sets.one_path(1, votes=7),
    "5 items, 7 votes": lambda: sets.ordering(1, votes=7),
}
SCORES = {
    "Crowd": "{index}",
    "Score": "{ours:.3f}",
    "Plain rule": "{plain:.3f}",
    "Mean confidence": "{claimed:.0%}",
    "Right": "{right:.0%}",
    "Sure": "{share_sure:.0%}",
    "Right when sure": "{right_when_sure:.0%}",
}
REPLAY = {
    "Crowd": "{index}",
    "Votes a task": "{votes_per_task:.1f}",
    "Error": "{error_pct:.1f}%",
    "With every vote: votes, error": "{fixed_votes:.1f}, {fixed_error_pct:.1f}%",
    "Doubtful": "{doubtful_pct:.0f}%",
    "Error when settled": "{settled_error_pct:.1f}%",
}


def simulated(_data: Path | None, out: Output) -> None:
    means = {name: pd.DataFrame(map(score, map(draw, SEEDS))).mean() for name, draw in sets.SCENARIOS.items()}
    out.publish("sets-simulated", pd.DataFrame(means).T, SCORES)


def public(data: Path | None, out: Output) -> None:
    if not (crowds := _public(data)):
        print("Skipping real sets and orders: --data has none. docs/benchmarks.md gives the sources.")
        return
    out.publish("sets-public", pd.DataFrame({name: score(each) for name, each in crowds.items()}).T, SCORES)
    out.publish("sets-public-replay", pd.DataFrame({name: _replay(each) for name, each in crowds.items()}).T, REPLAY)


def adaptive(_data: Path | None, out: Output) -> None:
    rows = {name: _replay(draw()) for name, draw in REPLAYED.items()}
    out.publish("sets-simulated-replay", pd.DataFrame(rows).T, REPLAY)


def _public(data: Path | None) -> dict[str, sets.Crowd]:
    return {name: sets.public(data, name) for name in sets.PUBLIC if data and (data / name).is_dir()}


def _replay(crowd: sets.Crowd) -> dict[str, float]:
    judged = infer_answers(crowd.votes, crowd.kind)._judgement
    (question,) = judged.questions
    verdicts = [kinds.of(question).codec.tables.read(question, json.dumps(answer)) for answer in crowd.truth.values()]
    truth = pd.DataFrame({"task": list(crowd.truth), "question": question.name, "verdict": verdicts}, dtype=object)
    ballots = Ballots(Form((question,)), judged.data, judged.answers.drop(columns=["value", "gold", "weight"]))
    replay = Replay(ballots, make_policy({"min_votes": 2, "max_votes": 7}), truth)
    ours, fixed = replay.adaptive(0.9), replay.fixed(replay.most_votes, "")
    figures = {key: ours[key] for key in ("votes_per_task", "error_pct", "settled_error_pct", "doubtful_pct")}
    return figures | {"fixed_votes": fixed["votes_per_task"], "fixed_error_pct": fixed["error_pct"]}


if __name__ == "__main__":
    run(public, simulated, adaptive)
