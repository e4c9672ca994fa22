"""The measured error of the labels.jsonl of settled tasks only, against that file's real error."""

import json

import numpy as np

from benchmarks.review.projects import Maker
from crowdjury.exporters.exports import ExportOptions, export_bytes, file_error
from crowdjury.judge.pipeline import judge
from crowdjury.judge.review import add_review, next_reviews
from crowdjury.model.ballots import REVIEW_WORKER, Ballots
from crowdjury.model.policy import Policy
from crowdjury.model.questions import Form, Question
from crowdjury.sheets.source import answer_table
from kit.crowds.review_loop import ANSWERS

FILE, SETTLED_ONLY = "labels.jsonl", ExportOptions(include_unsettled=False)


def training_file(make: Maker, seed: int) -> dict[str, float]:
    """In percent. A file whose error is not measured has no interval, and so is in no mean of `held` or `width`."""
    project = make(seed)
    votes, truth = project.votes.reset_index(drop=True), project.truth.astype(str)
    answers = answer_table(
        votes.index, task=votes["task"], worker=votes["worker"], question="q", answer=votes["label"].astype(str)
    )
    ballots = Ballots(Form((Question("q", "label", "choices"),)), {task: {} for task in truth.index}, answers)
    draws = next_reviews(judge(ballots, Policy()), ANSWERS, seed).assign(done=True)
    given = answer_table(
        draws.index, task=draws["task"], worker=REVIEW_WORKER, question="q", answer=draws["task"].map(truth)
    )
    judgement = judge(add_review(ballots, draws, given), Policy())
    rows = [json.loads(line) for line in export_bytes(judgement, FILE, SETTLED_ONLY).splitlines()]
    real = np.mean([row["label"] != truth[row["task"]] for row in rows])
    error = file_error(judgement, FILE, SETTLED_ONLY)
    scores = {"tasks in the file": len(rows) / len(truth), "error": real, "measured": error.measured}
    # A file that has only the expert's own rows is right for certain, which would flatter the coverage.
    if error.measured and error.high > 0:
        scores |= {"held": error.low <= real <= error.high, "above": real > error.high, "width": error.high - error.low}
    scores["with an interval"] = "held" in scores
    return {name: 100 * float(value) for name, value in scores.items()}
