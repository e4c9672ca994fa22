"""`infer_answers`: any kind's votes from Python, judged as a project's are."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import msgspec
import numpy as np
import pandas as pd

from crowdjury import kinds
from crowdjury.engines import alt_test
from crowdjury.engines.ids import refuse_text_matches
from crowdjury.engines.models import check_models
from crowdjury.engines.tables import check_table
from crowdjury.judge.earlier.matching import check_question, same_people
from crowdjury.judge.pipeline import judge
from crowdjury.judge.review import add_review, next_reviews
from crowdjury.kinds.regions.codec import RegionsCodec
from crowdjury.model.ballots import GOLD_WORKER, REPEATED, REVIEW_WORKER, Ballots, model_table
from crowdjury.model.earlier import kind_of, renamed
from crowdjury.model.judgement import Judgement, ModelScore
from crowdjury.model.policy import make_policy
from crowdjury.model.questions import Form, PerPart, Question
from crowdjury.model.review import Quality
from crowdjury.public.earlier import check_result, refusing
from crowdjury.public.review import Reviewable, read_sheet
from crowdjury.public.stages import value_errors
from crowdjury.sheets.source import answer_table

_NAME = "answer"  # of the one question
_MODEL_COLUMNS = alt_test.COLUMNS | {"weight": float}


@dataclass(frozen=True)
class AnswerResult(Reviewable):
    """The verdicts, and what was learnt of the workers. Each kind adds columns of its own.

    Attributes:
        tasks: By task: `answer`; `confidence`, the probability that it is right, or within the kind's tolerance;
            `difficulty`; `hard`; and the number of `votes`.
        workers: By worker, most accurate first: `votes`, and `accuracy` with its 90% interval.
        models: By model, as in `LabelResult`.
        quality: Of all the answers, in the kind's own measure, such as F1. A review measures it.
    """

    tasks: pd.DataFrame
    workers: pd.DataFrame
    models: pd.DataFrame
    quality: Quality | None
    _judgement: Judgement = field(repr=False)
    _answer = "answer"

    def _plan(self, size: int, seed: int) -> pd.DataFrame:
        return next_reviews(self._judgement, size, seed, queued=False).infer_objects()


def infer_answers(
    votes: pd.DataFrame,
    kind: str,
    gold: Mapping[Hashable, Any] | pd.Series | None = None,
    *,
    per: str | None = None,
    tolerance: float | None = None,
    models: pd.DataFrame | None = None,
    review: pd.DataFrame | None = None,
    earlier: AnswerResult | None = None,
) -> AnswerResult:
    """Infer each task's answer, for a kind of question other than labels and comparisons.

    Args:
        votes: Columns `task`, `worker` and `answer`. A worker's last answer to a task counts.
        kind: What the answers are, such as "rating". docs/python.md gives each kind's form.
        gold: Known answers, by task. Such a task gets that answer with confidence 1.
        per: "items", or a kind of regions such as "boxes", if `kind` is asked of each. An answer is then a list of
            places, and each one's `label` is the answer about it. `kind` may then be "label" too.
        tolerance: How far from the truth an answer may be and still count as right. Each kind has a default.
        models: Models' answers: `task`, `model`, `answer` and, if there is one, `score`. Each is scored against people.
            One that the votes show to be useful, and not to have seen them, raises or lowers verdicts' confidence.
        review: As for `infer_labels`, with `answer` filled in.
        earlier: As for `infer_labels`: an earlier result of this function, of the same kind.

    Raises:
        ValueError: The kind is unknown, a column or a value is missing, or an answer is not of this kind.
    """
    question = _question(kind, per)
    check_table(votes, "votes", ["task", "worker", "answer"], "task, worker and answer")
    if any(isinstance(task, tuple) for task in votes["task"].tolist()):
        raise ValueError("a task's id cannot be a tuple here: use a number, or join its parts into one text")
    own = kinds.of(question)
    known_rows = [(task, GOLD_WORKER, answer) for task, answer in (() if gold is None else gold.items())]
    rows = [*zip(*(votes[name].tolist() for name in ("task", "worker", "answer")), strict=True)]
    if own.codec.typed_answers:  # an empty box is no vote
        rows = [row for row in rows if not isinstance(row[-1], str) or row[-1].strip()]
    answers = _answers(question, rows + known_rows)
    ballots = Ballots(Form((question,)), {task: {} for task in answers["task"]}, answers)
    if models is not None:
        ballots = replace(ballots, models=_models(question, models, ballots))
    if review is not None:
        draws = read_sheet(review, pd.Index(list(ballots.data), dtype=object), "answer", pd.Index([]))
        given = draws.dropna(subset="answer")
        rows = [(task, REVIEW_WORKER, answer) for task, answer in zip(given["task"], given["answer"], strict=True)]
        ballots = add_review(ballots, draws, _answers(question, rows, typed=True))
    if earlier is not None:
        check_result(earlier, AnswerResult, "infer_answers")
        before = earlier._judgement.to_hand_on[_NAME]
        with refusing():
            check_question(question, kind_of(earlier._judgement.questions[0]), before, answers["answer"].unique())
            same = same_people(before, votes["worker"].unique().tolist())
        ballots = replace(ballots, earlier={_NAME: renamed(before, same)})
    with value_errors():
        judgement = judge(ballots, make_policy({"questions": {_NAME: {"tolerance": tolerance}}}))
    if len(unused := judgement.answers[~judgement.answers["reason"].isin(["", REPEATED])]):
        task, reason = unused[["task", "reason"]].iloc[0]
        why = f"answers {reason} are not judged" if reason in own.codec.limits else reason
        raise ValueError(f"an answer to task {task!r} cannot be used: {why}. Correct it or drop it")

    tasks = judgement.tasks.dropna(subset="verdict").set_index("task")
    verdicts = tasks["verdict"]
    if own.codec.json_answers:
        verdicts = pd.Series(list(map(msgspec.json.decode, verdicts)), tasks.index)
    if per and kinds.named(kind).codec.json_answers:
        verdicts = verdicts.map(lambda parts: [each | {"label": msgspec.json.decode(each["label"])} for each in parts])
    tasks = tasks.assign(answer=verdicts).reindex(
        columns=["answer", "confidence", "difficulty", "hard", "votes", *own.engine.task_columns]
    )
    rates = ["votes", "accuracy", "accuracy_low", "accuracy_high", *own.engine.worker_columns]
    workers = judgement.workers.set_index("worker").reindex(columns=rates)
    tasks, workers = (table.set_axis(table.index.infer_objects()) for table in (tasks, workers))
    scores = pd.DataFrame(judgement.models, columns=list(ModelScore._fields)).set_index("model")
    scores = scores[list(_MODEL_COLUMNS)].astype(_MODEL_COLUMNS)
    quality, error = next(iter(judgement.review.quality), None), None if review is None else judgement.review.error
    return AnswerResult(tasks, workers, scores, quality, judgement, error=error)


def _question(kind: str, per: str | None) -> Question:
    codecs = {each.name: each.codec for each in kinds.every()}
    known = [name for name, it in codecs.items() if (it.per_part if per else it.json_answers or it.typed_answers)]
    if kind not in known:
        raise ValueError(f"unknown kind {kind!r}: choose from {', '.join(known)}")
    question = Question(_NAME, kind, codecs[kind].types[0])
    if not per:
        return question
    if per not in (places := ["items", *(name for name, it in codecs.items() if isinstance(it, RegionsCodec))]):
        raise ValueError(f"unknown per {per!r}: choose from {', '.join(places)}")
    return replace(question, kind=kinds.PARTS, per_part=PerPart(kind) if per == "items" else PerPart(kind, per, (per,)))


def _models(question: Question, models: pd.DataFrame, ballots: Ballots) -> pd.DataFrame:
    """The caller's table, in the form of `Ballots.models`."""
    check_table(models, "models", ["task", "model", "answer"])
    refuse_text_matches("task", ballots.data, models["task"].unique().tolist(), source="the models'")
    scores = check_models(models.assign(label=""))["score"]
    read = _answers(question, list(zip(*(models[name].tolist() for name in ("task", "model", "answer")), strict=True)))
    return model_table(
        zip(read["task"], read["worker"].map(str), read["question"], read["answer"], scores, strict=True)
    )


def _answers(question: Question, rows: list[tuple[Any, Any, Any]], typed: bool = False) -> pd.DataFrame:
    """Rows of task, worker and answer, in the form of `Ballots.answers`.

    `typed` answers may be a sheet's cells: one "?" in a column makes pandas read all its numbers as text.
    """
    encode = msgspec.json.Encoder(enc_hook=lambda value: np.asarray(value).tolist()).encode
    table = pd.DataFrame(
        [(*who, encode(answer).decode()) for *who, answer in rows], None, ["task", "worker", "cell"], object
    )
    codec, read = kinds.of(question).codec, {}
    for cell, answer in dict(zip(table["cell"], (row[-1] for row in rows), strict=True)).items():
        if isinstance(answer, str):  # as JSON it has quotation marks, which would become part of an option's name
            read[cell] = codec.tables.read(question, answer) if typed or codec.typed_answers else None
        else:
            read[cell] = codec.tables.read(question, cell) if typed or codec.json_answers else None
    if misfits := [at for at, cell in enumerate(table["cell"]) if not read[cell]]:
        task, _, answer = rows[misfits[0]]
        raise ValueError(f"the answer {answer!r:.80} to task {task!r} is not of the kind {question.kind!r}")
    who = {"task": table["task"], "worker": table["worker"], "question": _NAME}
    return answer_table(table.index, **who, answer=table["cell"].map(read), reason="")
