"""Know another platform's export by its columns, and read it or refuse it by name."""

import json
import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace

import pandas as pd

from crowdjury.errors import UserError
from crowdjury.importers.layouts import QUESTION
from crowdjury.importers.unpacking import from_potato, from_qualtrics, from_turk
from crowdjury.sheets.options import InputOptions
from crowdjury.sheets.sheet import Sheet, listing
from crowdjury.sheets.unclear import NoColumnError

_A_ROW_A_VOTE = "Save a table with the columns task, worker and label, and a row for each vote."


@dataclass(frozen=True)
class Platform:
    """Columns are given as regular expressions for their whole names."""

    name: str
    signature: tuple[str, ...]  # each matches some column
    refusal: str = ""  # why we do not read it, and what to do
    task: tuple[str, ...] = ()  # the first that matches; if it matches several columns, they are the task together
    worker: tuple[str, ...] = ()
    answers: str = ""
    gold: str = ""  # the column of known answers, from the groups of `answers` or else its name
    time: str = ""  # the column that dates a vote
    withdrawn: Mapping[str, str] = field(default_factory=dict)  # by column: the cells that mean "this is no vote"
    several: str = ""  # what stands between the choices in one cell
    bookkeeping: str = ""  # neither answers nor the task's data
    keeps_names: bool = False  # its answers are the columns that `unpack` makes, and even a lone one keeps its name
    unpack: Callable[[Sheet], Sheet] | None = None  # for answers that do not have one column each


_PRODIGY = ("_input_hash", "_task_hash", "answer")
_PRODIGY_KINDS = "Only choices, and accept-or-reject decisions on a label, can be judged."
_ARGILLA = f"It holds a record's responses together. {_A_ROW_A_VOTE}"
_PRODIGY_WORKER = ("_annotator_id", "_session_id")

# The first that fits decides.
PLATFORMS = (
    Platform(
        "Mechanical Turk results",
        ("HITId|(?i:assignment[_ ]?status)", "WorkerId|(?i:assignment[_ ]?status)"),
        unpack=from_turk,
        answers=r"Answer\..+",
        time="SubmitTime",
        withdrawn={"AssignmentStatus": "rejected"},
        several=r"\|",
        bookkeeping=r"HITTypeId|Reward|MaxAssignments|NumberOfSimilarHITs|Expiration|Assignment(Id|Status)|Approve"
        r"|Reject|RequesterFeedback|\w+(Time|Duration|Delay)(InSeconds)?(?<!WorkTimeInSeconds)|LifetimeInSeconds"
        r"|\w+ApprovalRate",
    ),
    Platform(
        "Toloka's aggregated results",
        ("OUTPUT:.+", "CONFIDENCE:.+"),
        refusal="It has no single votes. Download the pool's results, with the performers' ids.",
    ),
    Platform(
        "Toloka results",
        ("INPUT:.+", "OUTPUT:.+"),
        task=("ASSIGNMENT:task_id", "INPUT:.+"),
        worker=("ASSIGNMENT:worker_id", "ASSIGNMENT:user_id"),
        answers="OUTPUT:(.+)",
        gold="GOLDEN:{}",
        time="ASSIGNMENT:submitted",
        withdrawn={"ASSIGNMENT:status": "rejected|expired|skipped|active"},
        bookkeeping="(ASSIGNMENT|ACCEPT|HINT):.+",
    ),
    Platform(
        "a Figure Eight full report",
        ("_unit_id", "_worker_id"),
        task=("_unit_id",),
        worker=("_worker_id",),
        gold="{}_gold",
        withdrawn={"_tainted": "true"},
        several=r"\r?\n",
        bookkeeping="_.+",
    ),
    Platform(
        "a Figure Eight aggregated or JSON report",
        ("_trusted_judgments|judgments_count", "_unit_id|job_id"),
        refusal="Download the job's Full report, which has a row for each judgment.",
    ),
    Platform(
        "a Prodigy dataset of choices",
        (*_PRODIGY, "accept"),
        task=("_input_hash",),
        worker=_PRODIGY_WORKER,
        answers="accept",
        withdrawn={"answer": "reject|ignore"},
        bookkeeping="_.+|answer|options|config",
    ),
    Platform("a Prodigy dataset of spans", (*_PRODIGY, "spans|audio_spans|relations|tokens"), _PRODIGY_KINDS),
    Platform(
        "a Prodigy dataset of decisions",
        (*_PRODIGY, "label"),
        task=("_task_hash",),
        worker=_PRODIGY_WORKER,
        answers="answer",
        withdrawn={"answer": "ignore"},
        bookkeeping="_.+",
    ),
    Platform("a Prodigy dataset of another kind", _PRODIGY, _PRODIGY_KINDS),
    Platform("an Argilla export", (r".+\.responses(\.users)?|.+-suggestion-metadata|annotation_agent",), _ARGILLA),
    Platform("an Argilla export", ("fields", "responses"), _ARGILLA),
    Platform(
        "an old doccano export",
        ("text", "annotations", "meta|annotation_approver"),
        refusal=f"It gives labels and people by number only. Export from doccano 1.3 or later. Or: {_A_ROW_A_VOTE}",
    ),
    Platform(
        "a doccano export",
        ("id", "text|data|filename", "label", "Comments"),
        answers="label",
        several=r"(?<=\w)#(?=\w)",
    ),
    Platform("a doccano export", ("id", "text", "entities", "relations"), answers="entities", bookkeeping="relations"),
    Platform(
        "a Potato export",
        ("instance_id|id", ".+:::.+|label_annotations"),
        unpack=from_potato,
        task=("instance_id", "id"),
        worker=("user", "user_id"),
        keeps_names=True,
        withdrawn=dict.fromkeys(("instance_id", "id"), r".+\.html"),  # its pages of consent and instructions
        bookkeeping="behavioral_data",
    ),
    Platform(
        "a Qualtrics export",
        ("StartDate", "EndDate", "ResponseI[dD]"),
        unpack=from_qualtrics,
        worker=("PROLIFIC_PID", "workerId", "RecipientEmail", "ResponseId"),
        time="EndDate",
        withdrawn={"Status": "Survey Preview|Survey Test|Spam|1|2|8"},
        bookkeeping=r"StartDate|Status|IPAddress|Progress|Duration \(in seconds\)|Finished|RecordedDate|ResponseI[dD]"
        r"|Recipient\w+|ExternalReference|Location\w+|DistributionChannel|UserLanguage|.+_(DO(_.+)?|Click Count)"
        r"|.+_(First Click|Last Click|Page Submit)",
    ),
)


def recognise(where: str, columns: Iterable[str]) -> Platform | None:
    names = list(columns)
    found = next((each for each in PLATFORMS if all(_matching(mark, names) for mark in each.signature)), None)
    if found and found.refusal:
        raise UserError(f"{where} is {found.name}, which crowdjury does not read. {found.refusal}")
    return found


def as_votes(sheet: Sheet, platform: Platform, options: InputOptions) -> tuple[Sheet, InputOptions, Sheet | None]:
    """The export as a plain table, the options that name its columns, and its known answers. Flags come first."""
    sheet = _without_withdrawn(sheet, platform)
    if platform.unpack and not (platform.unpack is from_turk and any(map(sheet.column, options.answer_columns()))):
        before, sheet = set(sheet.cells), platform.unpack(sheet)
        if platform.keeps_names:
            made = [column for column in sheet.cells if column not in before]
            platform = replace(platform, answers="|".join(map(re.escape, made)))
    sheet, roles = _identified(sheet, platform, options)
    if platform.time in sheet.cells and not options.named("time"):
        roles.append(f"time={platform.time}")
    answers = [sheet.column(name) or name for name in options.answer_columns()]
    if not answers:
        answers = _answer_columns(sheet, platform)
        roles += [f"label={column}" for column in answers]
    if not answers and platform.gold:
        kept = _kept(sheet, platform, options)
        raise NoColumnError(
            f"{sheet.where}: it is {platform.name}, and nothing shows which of {listing(kept)} holds the answers.",
            advice="Name it with --column label=NAME, once for each question.",
        )
    options = replace(options, columns=(*options.columns, *roles))
    # Known answers are no part of a task's data, which an expert's sheet may show.
    known = _gold_columns(sheet, platform, answers)
    cells = sheet.cells[[column for column in _kept(sheet, platform, options) if column not in known.values()]]
    if platform.several:
        split = re.compile(platform.several).split
        chosen = [column for column in answers if column in cells]
        cells = cells.assign(**{name: cells[name].map(lambda cell: _listed(cell, split)) for name in chosen})
    if platform.keeps_names and len(answers) == 1:
        cells, options = cells.assign(**{QUESTION: answers[0]}), options.with_roles(question=[QUESTION])
    gold = None
    if known:
        # A cell of several lines lists several accepted answers, so it gives no single truth.
        truth = {name if answers[1:] else "label": sheet.text(twin) for name, twin in known.items()}
        table = pd.DataFrame(truth, dtype=object).replace(r"(?s).*\n.*", "", regex=True)
        gold = replace(sheet, cells=table.assign(task=sheet.text(sheet.need("task", options))), notes=[])
    return replace(sheet, cells=cells.astype(object)), options, gold


def _gold_columns(sheet: Sheet, platform: Platform, answers: Iterable[str]) -> dict[str, str]:
    """For each column of answers, the column that holds known answers to it."""
    twins = {column: _gold_twin(column, platform) for column in answers if platform.gold}
    return {column: twin for column, twin in twins.items() if twin in sheet.cells and sheet.text(twin).any()}


def _gold_twin(column: str, platform: Platform) -> str:
    found = re.fullmatch(platform.answers, column)
    return platform.gold.format(found[1] if found else column)


def _matching(pattern: str, columns: Iterable[str]) -> list[str]:
    return [column for column in columns if pattern and re.fullmatch(pattern, column)]


def _without_withdrawn(sheet: Sheet, platform: Platform) -> Sheet:
    for name, words in platform.withdrawn.items():
        if (column := sheet.column(name)) and (
            out := sheet.text(column).str.fullmatch(words, case=False).astype(bool)
        ).any():
            sheet.notes.append(
                f"{sheet.where}: left out {out.sum():,} of {len(out):,} rows, "
                f"whose {column!r} is {listing(sheet.text(column)[out].unique())}."
            )
            sheet = sheet.rows(~out)
    return sheet


def _identified(sheet: Sheet, platform: Platform, options: InputOptions) -> tuple[Sheet, list[str]]:
    """The sheet with a column for the task, and the roles that the user has not named."""
    roles = []
    workers = [
        name for name in map(sheet.column, platform.worker) if name and (sheet.text(name).any() or sheet.cells.empty)
    ]
    workers.sort(key=lambda name: not sheet.text(name).all())
    if workers and not options.named("worker"):
        roles.append(f"worker={workers[0]}")
    parts = next(filter(None, (_matching(pattern, sheet.cells) for pattern in platform.task)), None)
    if parts and not (options.named("task") or options.key):
        tasks = sheet.text(parts[0]).str.cat([sheet.text(part) for part in parts[1:]], " | ") if parts[1:] else None
        name = " | ".join(parts)
        sheet = sheet if tasks is None else sheet.with_columns({name: tasks.astype(object)})
        # A task's own id reads better than a hash, where the two tell the same tasks apart.
        if "hash" in name and "id" in sheet.cells and sheet.text("id").all():
            alike = not (sheet.varying(["id"], sheet.text(name)) or sheet.varying([name], sheet.text("id")))
            name = "id" if alike else name
        roles.append(f"task={name}")
    return sheet, roles


def _answer_columns(sheet: Sheet, platform: Platform) -> list[str]:
    if platform.answers:
        found = _matching(platform.answers, sheet.cells)
    else:
        found = [column for column in sheet.cells if platform.gold and _gold_twin(column, platform) in sheet.cells]
    return [column for column in found if sheet.text(column).any()] or found


def _kept(sheet: Sheet, platform: Platform, options: InputOptions) -> list[str]:
    named = {sheet.column(name) for name in (*options.all_named(), options.key) if name}
    dropped = set(_matching(platform.bookkeeping, sheet.cells)) - named
    return [column for column in sheet.cells if column not in dropped]


def _listed(cell: object, split: Callable[[str], list[str]]) -> object:
    """Several choices in one cell, as the JSON list that every other format has."""
    if not isinstance(cell, str) or cell.startswith(("[", "{")) or len(choices := split(cell.strip())) < 2:
        return cell
    return json.dumps(choices, ensure_ascii=False)
