"""What must hold of a table's reading, however it was chosen. A reading that fails is refused with the reason."""

import json
import re
from collections import Counter
from collections.abc import Sequence

import pandas as pd

from crowdjury.errors import UserError
from crowdjury.importers.columns import is_fact, is_sentence, sharing
from crowdjury.importers.layouts import may_be_a_person
from crowdjury.judge.people import find_people
from crowdjury.model.ballots import Ballots
from crowdjury.model.fields import is_bookkeeping
from crowdjury.model.policy import Policy, QuestionPolicy
from crowdjury.model.questions import Question
from crowdjury.sheets.limits import MAX_QUESTIONS
from crowdjury.sheets.options import COLUMN_PER_PERSON, FILE_PER_PERSON, ROW_PER_VOTE, InputOptions
from crowdjury.sheets.sheet import Sheet, as_text, fields_of, is_number, listing
from crowdjury.sheets.source import Source
from crowdjury.sheets.spelling import NO_ANSWER, fold
from crowdjury.sheets.unclear import UnclearError

FEW_CELLS, FEW_SHARE = 2, 0.02  # that many unreadable answers are slips. More are a way of writing, and would skew.
_MANY_REPEATS = 0.2  # of a table's rows
_FEWEST_VOTES = 5  # with fewer, annotators may share no answer by chance
_MOST_ANSWERS = 20  # different words, in a column that is still taken for a possible answer
_A_THING = re.compile(r"sys|model|method|condition|id$", re.IGNORECASE)  # that is judged, sooner than a question
_OTHER_SCALE = 5  # times another's rating of one task, which no two steps from 1 to 5 exceed
_MOST_TRIED = 40  # columns


def check_readable(
    rows: Sheet, question: Question, policy: QuestionPolicy, cells: pd.Series, answers: pd.Series, misfit: pd.Series
) -> None:
    """Refuse more than a few answers that cannot be read. `cells` are as they were typed."""
    if question.choices and question.kind == "label":
        listed = {*map(fold, (*question.choices, *policy.label_map, "", *NO_ANSWER))}
        misfit = misfit | answers.isin([answer for answer in answers.unique() if fold(answer) not in listed])
    if not len(unread := cells[misfit]):
        return
    what = f"none of {listing(question.choices)}" if question.choices else f"no {question.kind}"
    if len(unread) > max(FEW_CELLS, FEW_SHARE * (filled := int((cells != "").sum()))):
        rows.fail(
            f"{len(unread):,} of {filled:,} answers to {question.name!r} are {what}: {listing(unread.unique(), 3)}. To "
            "judge only the others would skew the result. Mend or empty them. If the answers are in another column, "
            "pass --column label=NAME.",
            unread.index[0],
        )
    rows.notes.append(
        f"{rows.place(unread.index[0])}: {listing(unread.iloc[:1])} is {what}. "
        f"Such answers were set aside: {len(unread):,} in all."
    )


def is_free_text(cells: pd.Series, tasks: pd.Series) -> bool:
    """Whether most answers are sentences that no other task got. Classes come back from task to task."""
    given = pd.DataFrame({"answer": cells, "task": tasks[cells.index]})[cells != ""]
    if len(sentences := [cell for cell in given["answer"].unique() if is_sentence(cell)]) < _FEWEST_VOTES:
        return False
    spread = given[given["answer"].isin(sentences)].groupby("answer")["task"].agg(["nunique", "size"])
    return bool(2 * spread["size"][spread["nunique"] == 1].sum() > len(given))


def check_ticks(rows: Sheet, name: str, cells: pd.Series, alone: bool) -> None:
    """Cells such as "price, delivery" are no classes if their parts are answers too. `alone` is its only question."""
    parts = {cell: re.split(r"\s*[;,|]\s*", fold(cell)) for cell in cells.unique() if len(cell) < 500}
    uses = Counter(part for own in parts.values() for part in set(own))
    joined = [cell for cell, own in parts.items() if own[1:] and all(uses[part] > 1 for part in own)]
    if not joined or is_number(joined[0].strip()) or cells.isin(joined).sum() <= FEW_CELLS or joined[0][0] in "[{":
        return
    cause = f"{rows.place(cells.isin(joined).idxmax())}: {listing(joined[:1])} may be one class, or several ticks."
    if alone:
        raise UnclearError(cause, ["--kind", "multilabel"], ["--kind", "label"])
    rows.notes.append(
        f'{cause} It was read as one. For ticks, put kind = "multilabel" under [defaults.questions.{json.dumps(name)}] '
        "in the config file."
    )


def check_repeats(
    rows: Sheet,
    options: InputOptions,
    task: str,
    tasks: pd.Series,
    workers: pd.Series | str,
    asked: str | None,
    varying: Sequence[str],
    questions: int,
) -> None:
    """Only a person's last row on a task counts. Refuse to drop many rows that another column tells apart."""
    if not varying or options.named("question") == [""]:
        return
    votes = pd.DataFrame({"task": tasks, "worker": workers, "question": rows.text(asked) if asked else ""})
    if (repeats := int(votes.duplicated().sum())) < max(3, _MANY_REPEATS * len(votes)):
        return
    for column in [name for name in varying if name not in rows.twice][:_MOST_TRIED]:
        text = rows.text(column)
        recurs = 2 * len({*zip(tasks, text, strict=True)}) <= len(text) or 2 * text.nunique() <= len(text)
        if text.all() and recurs and votes.assign(other=text).duplicated().sum() <= repeats / 10:
            ways = [[*([] if options.named("task") else ["--column", f"task={task}"]), "--column", f"task={column}"]]
            if questions == 1 and not asked and text.nunique() <= MAX_QUESTIONS:
                ways.insert(int(bool(_A_THING.search(column))), ["--column", f"question={column}"])
            raise UnclearError(
                f"{rows.where}: {repeats:,} of {len(votes):,} rows repeat an annotator's vote on a task, and "
                f"{column!r} tells them apart. To keep only the last of each, pass --column question= with no name.",
                *ways,
            )


def check_task_column(
    rows: Sheet,
    options: InputOptions,
    task: str,
    tasks: pd.Series,
    workers: pd.Series,
    others: Sequence[str],
    judged: Sequence[str],
) -> None:
    """Where no task has two votes, `id` may number the votes, or `user` may be who wrote the text."""
    if len(tasks) < 2 or not tasks.is_unique or options.layout or options.key:
        return
    likely = [name for name in others if may_be_a_person(name) and name not in rows.twice][:_MOST_TRIED]
    groups = sharing(rows, [*judged, *likely]) if likely[1:] and not options.named("worker") else []
    if len(alike := [name for group in groups if judged[0] in group for name in group if name not in judged]) > 1:
        raise UnclearError(
            f"{rows.where}: no value of {task!r} has two votes, while {listing(alike, 3)} hold such answers too.",
            *(["--layout", layout] for layout in (COLUMN_PER_PERSON, ROW_PER_VOTE)),
        )
    if options.named("task"):
        return
    for column in [name for name in others if name not in rows.twice][:_MOST_TRIED]:
        text = rows.text(column)
        if (
            text.all()
            and text.nunique() <= 0.6 * len(text)
            and len({*zip(text, workers, strict=True)}) > 0.9 * len(text)
        ):
            raise UnclearError(
                f"{rows.where}: no value of {task!r} has two votes, while the annotators share values of {column!r}.",
                ["--column", f"task={column}"],
                ["--column", f"task={task}"],
            )
    rows.notes.append(f"No value of {task!r} has two votes. If the task is another column, pass --column task=NAME.")


def unread_columns(
    sheet: Sheet, options: InputOptions, tasks: pd.Series, varying: Sequence[str], judged: Sequence[str], worker: str
) -> list[str]:
    """A note on the columns that were not read, and look like votes: numbers or few words that differ in a task."""

    def like_answers(column: str) -> bool:
        if column in sheet.twice or is_fact(column) or is_bookkeeping(column):
            return False
        text = sheet.text(column)
        few = text.nunique() <= min(_MOST_ANSWERS, len(text) / 2)
        numbers = not few and sheet.numbers(column).count() > 0.9 * text.ne("").sum()
        return (few or numbers) and bool(sheet.varying([column], sheet.text(worker)))

    if not (unread := list(filter(like_answers, varying))):
        return []
    shared = int(tasks.value_counts().gt(1).sum())
    if not options.named("label") and shared >= _FEWEST_VOTES and not sheet.varying(judged, tasks):
        raise _data_or_answers(sheet.where, judged, unread)
    read = listing([name for name in judged if not name.startswith("(")], 5) or "the annotators' columns"
    return [
        f"{sheet.where}: judged {read}, and left out {listing(unread, 5)}, where a task's rows differ as answers do. "
        "To choose, pass --column label=NAME, once for each question."
    ]


def _data_or_answers(where: str, judged: Sequence[str], unread: Sequence[str]) -> UnclearError:
    return UnclearError(
        f"{where}: all annotators of a task have the same {listing(judged)}, as with its data, while they differ in "
        f"{listing(unread, 5)}.",
        *([word for name in columns for word in ("--column", f"label={name}")] for columns in (unread, judged)),
    )


def check_files(sources: Sequence[Source], options: InputOptions) -> None:
    """Tables of the same tasks must differ in their annotators, and in their answers sooner than in their data."""
    if len(sources) < 2 or any(each.from_studio or not each.columns for each in sources):
        return
    one, other = (each.ballots for each in sources[:2])
    votes = [each.answers.drop_duplicates("task").set_index("task") for each in (one, other)]
    if len(shared := votes[0].index.intersection(votes[1].index)) < _FEWEST_VOTES:
        return
    where, (first, second) = f"{sources[0].where} and {sources[1].where}", (each.loc[shared] for each in votes)
    named = options.layout or options.same_annotators or options.named("worker") or sources[0].known_people
    lone = one.answers.drop_duplicates("annotation")["task"].is_unique
    if not named and lone and first["worker"].nunique() > 1 and first["worker"].equals(second["worker"]):
        raise UnclearError(
            f"{where} name the same person for each task, so that may be who wrote it, and not who voted.",
            *(["--layout", layout] for layout in (FILE_PER_PERSON, ROW_PER_VOTE)),
        )
    if not options.named("label") and first["answer"].equals(second["answer"]):
        cells = {
            field: [[as_text(each.data[task].get(field)) for task in shared] for each in (one, other)]
            for field in fields_of(one.data)[:_MOST_TRIED]
            if not is_fact(field) and field in other.data[shared[0]]
        }
        few = min(_MOST_ANSWERS, len(shared) / 2)
        if unread := [field for field, (own, theirs) in cells.items() if own != theirs and len({*own}) <= few]:
            raise _data_or_answers(where, sources[0].columns, unread)


def check_shared_answers(ballots: Ballots, policy: Policy, where: str) -> None:
    """Annotators of one question share answers. Refuse those who write 0 and 1 where the others write no and yes."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    answers = ballots.answers
    votes = answers[
        (answers["reason"] == "") & ~answers["worker"].isin(find_people(ballots, policy.exclude_annotators))
    ]
    for question in (each for each in ballots.form.questions if each.kind == "rating"):
        _check_one_scale(votes[votes["question"] == question.name], question.name, where)
    for question in (each for each in ballots.form.questions if each.kind == "label" and not each.choices):
        own, joined = votes[votes["question"] == question.name], policy.question(question.name).label_map
        if len(own) < 2 * _FEWEST_VOTES:
            continue
        labels = own["answer"].map({each: joined.get(each, each) for each in own["answer"].unique()})
        (people, names), (used, classes) = pd.factorize(own["worker"]), pd.factorize(labels)
        size = len(names) + len(classes)
        links = coo_array(([True] * len(own), (people, len(names) + used)), (size, size))
        count, groups = connected_components(links, directed=False)
        if count == 1:
            continue
        own = own.assign(group=groups[people], answer=labels)
        own = own[own.groupby(pd.factorize(own["task"])[0])["group"].transform("nunique") > 1]
        # Somebody who always gives one answer is a poor annotator, and no sign of a misreading.
        apart = [
            each for _, each in own.groupby("group") if len(each) >= _FEWEST_VOTES and each["answer"].nunique() > 1
        ]
        if len(apart) > 1:
            one, other = (
                f"{listing(each['worker'].unique(), 3)} gave {listing(each['answer'].unique(), 4)}"
                for each in apart[:2]
            )
            raise UserError(
                f"{where}: the annotators of {question.name!r} share no answers: {one}, and {other}. Spell the answers "
                f"alike, or join them with label_map under [defaults.questions.{question.name}] in the config file. "
                "If these are no annotators, name the column that has them with --column worker=NAME."
            )


def _check_one_scale(votes: pd.DataFrame, name: str, where: str) -> None:
    """Refuse those who rate out of 100 where the others give stars. An offset, or one wild rater, the engine takes."""
    own = pd.DataFrame({"task": pd.factorize(votes["task"])[0], "worker": votes["worker"]})
    own = own.assign(size=votes["answer"].astype(float).abs()).query("size > 0")
    own = own[own.groupby("worker", sort=False)["size"].transform("nunique") > 1]
    own = own[own.duplicated("task", keep=False)]
    by_task = own.groupby("task")["size"]
    low, high = (own["task"].map(by_task.quantile(0.5, interpolation=end)) for end in ("lower", "higher"))
    for far in (own["size"] > _OTHER_SCALE * low, own["size"] * _OTHER_SCALE < high):
        by_worker = far.groupby(own["worker"], sort=False)
        apart = (by_worker.transform("mean") >= 0.8) & (by_worker.transform("size") >= _FEWEST_VOTES)
        if 0.1 <= apart.mean() < 1:
            one, other = (
                f"{listing(each['worker'].unique(), 3)} gave {each['size'].min():g} to {each['size'].max():g}"
                for each in (own[apart], own[~apart])
            )
            raise UserError(
                f"{where}: the annotators of {name!r} share no scale: {one}, and {other}. Put the ratings on one "
                "scale, or leave people out with exclude_annotators in the config file. If these are no annotators, "
                "name the right columns with --column worker=NAME."
            )
