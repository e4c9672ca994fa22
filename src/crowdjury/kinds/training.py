"""Choose the verdicts that a training file holds, weigh them, and count the rest by reason."""

from collections import Counter
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from statistics import fmean
from typing import Any, NamedTuple, TypeVar

import numpy as np
import pandas as pd

from crowdjury import kinds
from crowdjury.errors import UserError
from crowdjury.kinds.measure import RMSE
from crowdjury.kinds.media import Media
from crowdjury.model.judgement import Judgement
from crowdjury.model.questions import Question
from crowdjury.model.review import Quality
from crowdjury.model.statuses import DOUBTFUL, SETTLED

# Why a verdict is not in a training export. These words are in the manifest.
NO_VOTES = "no votes"
UNSETTLED = "not settled"
UNDER_THRESHOLD = "under the confidence threshold"
TOSS_UP = "near toss-up"
TIE = "tie"
BY_MODELS = "no person chose the verdict"
NOT_ASKED = "a follow-up that the verdict does not lead to"
ADDED_LATER = "answered before the question or an option was added"
OUTDATED = "answered with a removed class"

# What `record` reads.
RECORD_COLUMNS = ("task", "question", "confidence", "weight", "votes", "status", "gold", "model_labelled")

# A preference has no soft label to tell a trainer that it is nearly a coin flip, so one under this is left out.
CLEAR_PREFERENCE = 0.6
# A class is under-represented if the share of it that reaches a file is under this much of another class's.
THIN, FEWEST_OF_A_CLASS = 0.75, 10

Share = TypeVar("Share", float, pd.Series)


@dataclass(frozen=True)
class ExportOptions:
    """Which verdicts the training exports take. The four tables always have every task."""

    min_confidence: float = 0.0
    include_unsettled: bool = True
    media: Media = field(default_factory=Media, compare=False)  # for texts by address, and the sizes of empty images

    def __post_init__(self) -> None:
        if not 0 <= self.min_confidence <= 1:
            raise UserError(f"The confidence threshold is {self.min_confidence:g}. Give one from 0 to 1, such as 0.9.")


@dataclass(frozen=True)
class Selection:
    records: list[dict[str, Any]]
    left_out: Counter[str]
    rows: pd.Index  # of `judgement.tasks`: the verdicts that the records hold
    notes: tuple[str, ...] = ()
    document: Any = None  # what a .json file holds, if that is more than the list of records
    figures: Mapping[str, float] = field(default_factory=dict)  # about the records, for the manifest
    quality: tuple[Quality, ...] = ()  # of questions whose records are not whole verdicts, which a review measures


class TrainingFile(NamedTuple):
    obstacle: Callable[[Judgement], str | None]  # why a project cannot be written as this file, if it cannot
    select: Callable[[Judgement, ExportOptions], Selection]


def questions_of(judgement: Judgement, kind: str) -> dict[str, Question]:
    return {question.name: question for question in judgement.questions if question.kind == kind}


def file_of(kind: str, missing: str, records: Callable[[Judgement, ExportOptions], Selection]) -> TrainingFile:
    """A file that needs only a question of this kind. `missing` says that there is none."""
    return TrainingFile(lambda judgement: None if questions_of(judgement, kind) else missing, records)


def file_of_pieces(kind: str, missing: str, records: Callable[[Judgement, ExportOptions], Selection]) -> TrainingFile:
    return file_of(kind, missing, claiming_quality(records))


def claiming_quality(
    records: Callable[[Judgement, ExportOptions], Selection],
) -> Callable[[Judgement, ExportOptions], Selection]:
    """For a file in which a record is a piece of a verdict with its own `confidence`, such as a pair of an order.

    Its quality is what those claim. The verdicts' own figure would count the pieces that are left out, the worst ones.
    """

    def with_quality(judgement: Judgement, options: ExportOptions) -> Selection:
        chosen = records(judgement, options)
        if not (pieces := chosen.records):
            return chosen
        questions = tuple(dict.fromkeys(piece["question"] for piece in pieces))
        claimed = fmean(1 - piece["confidence"] for piece in pieces)
        return replace(chosen, quality=(Quality("error", questions, claimed, rows=len(pieces)),))

    return with_quality


def row_per_verdict(
    kind: str, missing: str, keys: Callable[[Question, Mapping[Any, Any]], dict[str, Any]]
) -> TrainingFile:
    """The usual file: a `record` for each verdict that passes, with the `keys` that the kind makes of its row."""

    def records(judgement: Judgement, options: ExportOptions) -> Selection:
        questions = questions_of(judgement, kind)
        tasks, left_out = select(judgement, questions, options)
        rows = [record(judgement, row, **keys(questions[row["question"]], row)) for row in tasks.to_dict("records")]
        return Selection(rows, left_out, tasks.index)

    return file_of(kind, missing, records)


def together(files: Sequence[TrainingFile]) -> TrainingFile:
    """One file that several kinds write to."""

    def obstacle(judgement: Judgement) -> str | None:
        reasons = [file.obstacle(judgement) for file in files]
        return reasons[0] if all(reasons) else None

    def records(judgement: Judgement, options: ExportOptions) -> Selection:
        first, *rest = (file.select(judgement, options) for file in files if not file.obstacle(judgement))
        for part in rest:
            rows, notes = first.rows.append(part.rows), first.notes + part.notes
            left_out, quality = first.left_out + part.left_out, first.quality + part.quality
            first = Selection(first.records + part.records, left_out, rows, notes, quality=quality)
        return first

    return TrainingFile(obstacle, records)


def select(
    judgement: Judgement, questions: Collection[str], options: ExportOptions
) -> tuple[pd.DataFrame, Counter[str]]:
    """The rows of `judgement.tasks` for these questions that pass, with a `weight`, and why the others do not."""
    tasks = judgement.tasks.assign(weight=weights(judgement))[judgement.tasks["question"].isin(questions)]
    with_its_task = tasks["in_doubt"] & (tasks["status"] == SETTLED)  # but not by its own votes
    tasks = tasks.assign(status=tasks["status"].mask(with_its_task, DOUBTFUL))
    why = why_left_out(tasks["confidence"].where(tasks["verdict"].notna()), tasks["status"], options)
    why = np.where(barred(judgement)[tasks.index] & (why == ""), BY_MODELS, why)
    why = np.where(tasks["unasked"].notna(), ADDED_LATER, np.where(tasks["outdated"], OUTDATED, why))
    why = np.where(not_asked(judgement)[tasks.index], NOT_ASKED, why)
    return tasks[why == ""], Counter(why[why != ""].tolist())


def record(judgement: Judgement, row: Mapping[Any, Any], **verdict: Any) -> dict[str, Any]:
    """One line of a training file: the kind's own keys for the verdict in `row`, among those that all kinds share."""
    return (
        {"task": row["task"], "question": row["question"]}
        | verdict
        | {key: row[key] for key in ("confidence", "weight", "votes", "status")}
        | {"expert_checked": row["gold"]}
        | provenance(judgement, row["model_labelled"])
        | {"data": judgement.data[row["task"]]}
    )


def weight(right: Share) -> Share:
    """What a row should count for in training, from how much of it is expected to be right.

    Of the rules that `benchmarks/weights` compares, the square trains the best classifiers.
    """
    return right**2


def weights(judgement: Judgement) -> pd.Series:
    """For each row of `judgement.tasks`.

    A sentence with ten names is seldom right as a whole, so what counts is the share of it that is right. That is at
    least its confidence, which is also all that can be said of an empty verdict, or of a number. Free writing counts
    in full: it is somebody's whole answer, and is not wrong for being unlike the others.
    """
    tasks = judgement.tasks
    in_shares = [each.name for each in judgement.questions if kinds.of(each).distance.measure is not RMSE]
    share = (1 - tasks["loss"] / tasks["size"]).where(tasks["question"].isin(in_shares))
    share = share.mask(tasks["question"].isin([each.name for each in judgement.questions if each.open_ended]), 1.0)
    return weight(pd.Series(np.fmax(share, tasks["confidence"]), tasks.index, float))


def barred(judgement: Judgement) -> pd.Series:
    """For each row of `judgement.tasks`: is its verdict the models' alone, though the policy does not allow that?"""
    return judgement.tasks["model_labelled"] & (not judgement.policy.settle_on_models)


def overruled_note(count: int) -> str:
    """For the rows that a file leaves out as BY_MODELS."""
    tasks = "1 task is" if count == 1 else f"{count:,} tasks are"
    return (
        f"{tasks} not in this file, because models find another answer likelier than any that people gave. "
        "Each comes back once a person has decided it."
    )


def provenance(judgement: Judgement, by_models: bool) -> dict[str, bool]:
    """The mark that every record carries, in a project that lets models label."""
    return {"model_labelled": bool(by_models)} if judgement.policy.settle_on_models else {}


def thin_classes(judgement: Judgement, rows: pd.Index) -> Iterator[str]:
    """Doubt is seldom spread evenly, so a set of sure verdicts may hold too few of some class."""
    tasks = judgement.tasks
    for question in judgement.questions:
        own = tasks[(tasks["question"] == question.name) & tasks["verdict"].isin(question.classes)]
        kept = pd.Series(own.index.isin(rows), own["verdict"]).groupby(level=0).agg(["mean", "size"])
        kept = kept[kept["size"] >= FEWEST_OF_A_CLASS].sort_values("mean", kind="stable")
        if kept.empty or not own.index.isin(rows).any():
            continue
        (thin, low, few), (full, high, many) = kept.iloc[[0, -1]].itertuples()
        beyond_chance = high - low > 2 * np.sqrt(low * (1 - low) / few + high * (1 - high) / many)
        if low < THIN * high and beyond_chance:
            yield (
                f"{thin!r} is under-represented: {low:.0%} of its verdicts on {question.name!r} are in the file, "
                f"against {high:.0%} for {full!r}. A file of every task has them all."
            )


def not_asked(judgement: Judgement) -> pd.Series:
    """For each row of `judgement.tasks`: would the form hide this question, given the verdict of the one it follows?"""
    tasks = judgement.tasks
    hidden = pd.Series(False, tasks.index)
    by_name = {question.name: kinds.of(question) for question in judgement.questions}
    for question in judgement.questions:
        for condition in question.conditions:
            first = tasks[tasks["question"] == condition.control]
            label = tasks["task"].map(first.set_index("task")["label"])
            joined = judgement.policy.question(condition.control).label_map
            wanted = {joined.get(choice, choice) for choice in condition.choices}
            chosen = {each: {*by_name[condition.control].codec.chosen(each)} for each in label.dropna().unique()}
            met = label.isin([each for each, ticks in chosen.items() if ticks & (wanted or ticks)])
            hidden |= (tasks["question"] == question.name) & label.notna() & (met != condition.selected)
    return hidden


def never_asked(judgement: Judgement) -> pd.Series:
    """For each row of `judgement.tasks`: has nobody been asked this question at all? Then a file can do without it."""
    tasks = judgement.tasks
    answered = tasks.loc[tasks["verdict"].notna(), "question"].unique()
    return tasks["unasked"].notna() & ~tasks["question"].isin(answered)


def why_left_out(confidence: pd.Series, status: pd.Series, options: ExportOptions) -> np.ndarray:
    unsettled = (status != SETTLED) & (not options.include_unsettled)
    return np.select(
        [confidence.isna(), unsettled, confidence < options.min_confidence], [NO_VOTES, UNSETTLED, UNDER_THRESHOLD], ""
    )
