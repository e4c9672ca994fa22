"""Small simulated projects, written in each of Label Studio's export formats."""

import csv
import io
import json
import re
import shlex
from pathlib import Path

import pytest

from crowdjury.errors import UserError
from crowdjury.importers.reading import read_votes
from crowdjury.judge.pipeline import judge
from crowdjury.model.ballots import GOLD_WORKER
from crowdjury.sheets.options import InputOptions
from crowdjury.sheets.unclear import ProposalError

BINARY = """<View><Text name="text" value="$text"/>
<Choices name="sentiment" toName="text"><Choice value="Yes"/><Choice value="No"/></Choices></View>"""
PAIRWISE = """<View><Text name="a" value="$a"/><Text name="b" value="$b"/><Pairwise name="pw" toName="a,b"/></View>"""
_ANSWERS = """<View><Text name="prompt" value="$prompt"/>
<Text name="answer1" value="$answer1"/><Text name="answer2" value="$answer2"/>{}</View>"""
RLHF = _ANSWERS.format('<Pairwise name="pw" toName="answer1,answer2"/>')
SIDES = {"A much better": "left", "A better": "left", "B better": "right", "tie": "tie", "both bad": "none"}
GRADED = _ANSWERS.format(
    f"""<Choices name="grade" toName="prompt">{"".join(f'<Choice value="{each}"/>' for each in SIDES)}</Choices>"""
)
FORMATS = ("json", "min.json", "csv", "tsv")


def write(name, content):
    path = Path(name)
    path.parent.mkdir(exist_ok=True)
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def read(*paths, **options):
    return read_votes([Path(path) for path in paths], InputOptions(**options))


def judged(*paths, **options):
    return judge(*read(*paths, **options))


def following(hint):
    """The options that a message tells the user to pass, up to the end of that sentence."""
    start = (re.search(r"pass:", hint) or re.search(r"\b[Pp]ass ", hint)).start()
    words = shlex.split(re.search(r"(?m)--(?!label-config)\w.*?(?=\.( |$)|, or | with no name|$)", hint[start:])[0])
    told = InputOptions().with_flags(words)
    return {name: value for name, value in vars(told).items() if value != getattr(InputOptions, name)}


def refusal(*paths, **options):
    with pytest.raises(UserError) as caught:
        read(*paths, **options)
    return str(caught.value)


def proposed(*paths, **options):
    """The flags of each reading that is proposed in place of a result."""
    with pytest.raises(ProposalError) as caught:
        read(*paths, **options)
    return [list(reading.flags) for reading in caught.value.readings]


def read_with(flags, *paths, **options):
    return read_votes([Path(path) for path in paths], InputOptions(**options).with_flags(flags))


def workbook(name, **sheets):
    from openpyxl import Workbook

    book = Workbook()
    book.remove(book.active)
    for title, rows in sheets.items():
        page = book.create_sheet(title)
        for row in rows:
            page.append(row)
    book.save(name)
    return Path(name)


def cast(ballots):
    """The votes as they were read, each as task, worker, question and answer."""
    votes = ballots.answers[(ballots.answers["reason"] == "") & (ballots.answers["worker"] != GOLD_WORKER)]
    return sorted(zip(votes["task"], votes["worker"], votes["question"], votes["answer"], strict=True))


def votes_of(judgement):
    answers = judgement.answers
    votes = answers[(answers["reason"] == "") & ~answers["gold"]]
    return sorted(zip(votes["task"], votes["worker"], votes["value"], strict=True))


def column(judgement, name):
    return dict(zip(judgement.tasks["task"], judgement.tasks[name], strict=True))


def csv_rows(content):
    return list(csv.DictReader(io.StringIO(content.decode(), newline="")))


def result(control, answer):
    if control == "pw":
        return {"from_name": "pw", "to_name": "pw", "type": "pairwise", "value": {"selected": answer}}
    return {"from_name": control, "to_name": "text", "type": "choices", "value": {"choices": [answer]}}


def project(control, rows, first_id=1):
    """Tasks from (data, answers), where the nth answer is user n's, and None is an empty result."""
    tasks, number = [], 0
    for task, (data, answers) in enumerate(rows, first_id):
        annotations = []
        for worker, answer in enumerate(answers, 1):
            number += 1
            annotations.append(
                {
                    "id": number,
                    "completed_by": worker,
                    "result": [] if answer is None else [result(control, answer) | {"origin": "manual"}],
                    "was_cancelled": False,
                    "ground_truth": False,
                    "updated_at": f"2025-01-01T00:00:00.{number:06}Z",
                    "lead_time": 2.5,
                }
            )
        tasks.append({"id": task, "annotations": annotations, "drafts": [], "data": data, "project": 7})
    return tasks


def export(tasks, form="json", stem="export"):
    if form == "json":
        return write(f"{stem}.json", json.dumps(tasks))
    rows = [_row(task, annotation) for task in tasks for annotation in task["annotations"][::-1] or [{}]]
    if form == "min.json":
        return write(f"{stem}.min.json", json.dumps(rows, indent=2))
    text = io.StringIO()
    names = sorted({name for row in rows for name in row})
    writer = csv.DictWriter(text, names, delimiter="," if form == "csv" else "\t", quoting=csv.QUOTE_NONNUMERIC)
    writer.writeheader()
    for row in rows:
        writer.writerow(
            {name: json.dumps(cell) if isinstance(cell, list | dict) else cell for name, cell in row.items()}
        )
    return write(f"{stem}.{form}", text.getvalue())


def _row(task, annotation):
    row = task["data"] | {"id": task["id"]}
    for item in annotation.get("result", ()):
        value = item["value"]
        words = value.get("choices") or value.get("text")
        row[item["from_name"]] = [value] if not words else words[0] if len(words) == 1 else value
    row |= {"annotator": annotation.get("completed_by"), "annotation_id": annotation.get("id")}
    return row | {name: annotation.get(name) for name in ("updated_at", "lead_time")}


def reviews():
    return project(
        "sentiment",
        [
            ({"text": "Works well."}, ["Yes", "Yes", "Yes"]),
            ({"text": 'Broke, "sadly",\nin a day.'}, ["No", "No", "No"]),
            ({"text": "It is fine, I guess."}, ["Yes", "No", "Yes"]),
            ({"text": "Arrived on Tuesday."}, ["No", None]),
            ({"text": "Would buy again."}, []),
        ],
    )


def fruit():
    """The same items recur: apple beats banana beats cherry beats date. Task 7 mirrors task 1."""
    order = ["apple", "banana", "cherry", "date"]
    pairs = [({"a": a, "b": b}, ["left"] * 3) for at, a in enumerate(order) for b in order[at + 1 :]]
    return project("pw", [*pairs, ({"a": "banana", "b": "apple"}, ["left", "right", "right"])])


def answers(control="pw", words=("left", "right"), prompts=12):
    """Each pair appears once. The big model wins every prompt but the last, from either side."""
    rows = []
    for at in range(prompts):
        models = ["big", "small"] if at % 2 else ["small", "big"]
        winner = models.index("small" if at == prompts - 1 else "big")
        data = {"prompt": f"Question {at}", "answer1": f"{models[0]} on {at}", "answer2": f"{models[1]} on {at}"}
        rows.append((data | {"model1": models[0], "model2": models[1]}, [words[winner]] * 3))
    return project(control, rows)
