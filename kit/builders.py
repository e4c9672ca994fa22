"""Tasks in Label Studio's own shape, from short descriptions."""

from itertools import count

from crowdjury.judge.ballots import collect_ballots
from crowdjury.judge.context import Context
from crowdjury.judge.pipeline import judge
from crowdjury.labelstudio.config import parse_config
from crowdjury.labelstudio.tasks import read_task
from crowdjury.model.policy import make_policy
from kit.forms import BINARY, PAIRWISE, result

AGREED = ["YYYYY", "NNNNN"] * 5
MODELS = {"questions": {"pw": {"left_item": "model1", "right_item": "model2"}}}
_ids = count(1)


def annotation(worker, answer, **fields):
    number = next(_ids)
    answers = result(answer) if isinstance(answer, str) else answer
    stamp = f"2026-01-31T12:00:00.{number:06}Z"
    return {"id": number, "completed_by": worker, "result": answers, "updated_at": stamp, **fields}


def task(number, votes, data=None, **fields):
    """`votes` are annotations, or a letter for each annotator in turn."""
    rows = (
        [annotation(n, letter) for n, letter in enumerate(votes, 1) if letter != "."]
        if isinstance(votes, str)
        else votes
    )
    submitted = sum(not row.get("was_cancelled") for row in rows)
    raw = {"id": number, "data": data or {"text": str(number)}, "annotations": rows, "total_annotations": submitted}
    return read_task(raw | fields)


def tasks(*rows):
    return [task(number, votes) for number, votes in enumerate(rows)]


def judged(made, config=BINARY, policy=None, **context):
    return judge(collect_ballots(made, parse_config(config)), make_policy(policy or {}), Context(**context))


def compared(rows, config=PAIRWISE, policy=None):
    return judged([task(number, votes, data) for number, (data, votes) in enumerate(rows)], config, policy)
