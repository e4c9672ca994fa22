"""A file whose columns we do not know is never read by a guess, and the reading that is proposed is the right one."""

import csv
import io
import json

import pytest

from kit import samples
from kit.samples import cast, following, proposed, read, read_with, refusal, workbook, write

PEOPLE, PETS = ("Ann", "Bo", "Cy"), ("cat", "dog", "eel")
TASKS = [f"t{at}" for at in range(9)]


def _pet(task, person):
    """Everybody is right, but for one slip each."""
    at = TASKS.index(task)
    return PETS[(at + (at == PEOPLE.index(person) + 2)) % 3]


def _size(task, person):
    return str(1 + TASKS.index(task) % 5 if (task, person) != ("t0", "Bo") else 2)


def _csv(*rows, separator=","):
    csv.writer(text := io.StringIO(), delimiter=separator).writerows(rows)
    return text.getvalue()


def _votes(**questions):
    return sorted(
        (task, who, name, say(task, who)) for task in TASKS for who in PEOPLE for name, say in questions.items()
    )


def _long(header, row):
    return _csv(header, *(row(task, who) for who in PEOPLE for task in TASKS))


def _by_task(header, row):
    return _csv(header, *map(row, TASKS))


def _by_person(header, row):
    return _csv(header, *map(row, PEOPLE))


def _pets(task):
    return [_pet(task, who) for who in PEOPLE]


ONE, TWO = _votes(label=_pet), _votes(pet=_pet, size=_size)
QUALTRICS = ["StartDate", "EndDate", "Status", "IPAddress", "Duration (in seconds)", "ResponseId", "RecipientEmail"]
TABLES = {
    "long, in another language": (
        _long(["Bild", "Wer", "Urteil", "Dauer"], lambda t, w: [t, w, _pet(t, w), f"{t[1]}.{PEOPLE.index(w) + 1}"]),
        ONE,
    ),
    "long, among other columns": (
        _long(
            ["row_uuid", "tweet_id", "tweet", "source", "coder_email", "pet", "size", "secs_on_page_id"],
            lambda t, w: [t + w, t, f"What about {t}, then?", t < "t4", w, _pet(t, w), _size(t, w), ""],
        ),
        TWO,
    ),
    "long, whose id numbers the votes": (
        _long(["id", "picture", "worker", "label"], lambda t, w: [t + w, t, w, _pet(t, w)]),
        ONE,
    ),
    "long, with a row for each question": (
        _csv(["task", "worker", "facet", "label"], *TWO),
        TWO,
    ),
    "a column for each name": (_by_task(["id", *PEOPLE, "Final"], lambda t: [t, *_pets(t), _pet(t, "Ann")]), ONE),
    "a column for each name, with no id": (_by_task(["sentence", *PEOPLE], lambda t: [t, *_pets(t)]), ONE),
    "a column for each name, under a title": (
        "Round 2,,,\n" + _by_task(["Bild", *PEOPLE], lambda t: [t, *_pets(t)]),
        ONE,
    ),
    "a column for each name and question": (
        _by_task(
            ["id", *(f"{who}_{name}" for who in PEOPLE for name in ("pet", "size"))],
            lambda t: [t, *(say(t, who) for who in PEOPLE for say in (_pet, _size))],
        ),
        TWO,
    ),
    "a form": (
        _by_person(
            ["Timestamp", "Your name", "Age", *TASKS, "Any comments?"],
            lambda w: ["2026/03/01 9:00:00 AM GMT+1", w, 31, *(_pet(t, w) for t in TASKS), f"It was fun, says {w}"],
        ),
        ONE,
    ),
    "a form with a grid for each task": (
        _by_person(
            ["Timestamp", "Email Address", *(f"{t} [{name}]" for t in TASKS for name in ("pet", "size"))],
            lambda w: ["3/14/2026 9:00:00", w, *(say(t, w) for t in TASKS for say in (_pet, _size))],
        ),
        TWO,
    ),
    "a form with a grid for each question": (
        _by_person(
            ["Timestamp", "Email Address", *(f"{name} [{t}]" for name in ("pet", "size") for t in TASKS)],
            lambda w: ["3/14/2026 9:00:00", w, *(say(t, w) for say in (_pet, _size) for t in TASKS)],
        ),
        TWO,
    ),
    "a pivot with people down the side": (
        _by_person(["Wer", *TASKS], lambda w: [w, *(_pet(t, w) for t in TASKS)]),
        ONE,
    ),
    "qualtrics": (
        _csv(
            [*QUALTRICS, *TASKS, "t0_Page Submit"],
            ["Start Date", "End Date", "Response Type", "IP Address", "Duration", "Response ID", "Email"]
            + ["Which pet\nis this?"] * 10,
            [json.dumps({"ImportId": name}) for name in (*QUALTRICS, *TASKS, "timer")],
            ["2026-03-01 09:00:00", "2026-03-01 09:09:00", "Survey Preview", "", 9, "R_0", "me", *["cat"] * 9, 1],
            *(
                [
                    "2026-03-02 09:00:00",
                    "2026-03-02 09:09:00",
                    "IP Address",
                    "::1",
                    540,
                    f"R_{w}",
                    w,
                    *(_pet(t, w) for t in TASKS),
                    2.5,
                ]
                for w in PEOPLE
            ),
        ),
        ONE,
    ),
    "figure eight without test questions": (
        _long(["_unit_id", "_worker_id", "pet", "text"], lambda t, w: [t, w, _pet(t, w), f"About {t}"]),
        ONE,
    ),
    "long, whose label is the task's own": (
        _long(["id", "label", "annotator", "verdict"], lambda t, w: [t, _pet(t, "Ann"), w, _pet(t, w)]),
        ONE,
    ),
    "a column for each name, beside the text's author": (
        _by_task(["id", "user", "label", *PEOPLE], lambda t: [t, t < "t4", "cat", *_pets(t)]),
        ONE,
    ),
    "each name merged over its questions": (
        _csv(["", "Ann", "", "Bo", "", "Cy", ""])
        + _by_task(["id", *["pet", "size"] * 3], lambda t: [t, *(say(t, w) for w in PEOPLE for say in (_pet, _size))]),
        TWO,
    ),
    "a list of votes beside a list of names": (
        _by_task(["id", "annotators", "annotations"], lambda t: [t, json.dumps(PEOPLE), json.dumps(_pets(t))]),
        ONE,
    ),
    "an object of votes": (
        _by_task(["id", "votes"], lambda t: [t, json.dumps(dict(zip(PEOPLE, _pets(t), strict=True)))]),
        ONE,
    ),
    "a form that numbers its responses": (
        _by_person(
            ["ID", "Completion time", "Email", "Name", *TASKS],
            lambda w: [PEOPLE.index(w), "2026-03-01 10:04", "anonymous", w, *(_pet(t, w) for t in TASKS)],
        ),
        ONE,
    ),
    "ticks": (
        _long(["task", "worker", "label"], lambda t, w: [t, w, ["cat", "cat, dog", "dog"][TASKS.index(t) % 3]]),
        _votes(label=lambda t, w: ['["cat"]', '["cat","dog"]', '["dog"]'][TASKS.index(t) % 3]),
    ),
}


@pytest.mark.parametrize("shape", TABLES)
def test_the_first_reading_is_the_right_one_and_every_other_can_be_followed(shape):
    content, right = TABLES[shape]
    path = write("votes.csv", content)
    first, *others = (cast(read_with(flags, path)[0]) for flags in proposed(path))
    assert first == right
    assert all(others)
    assert not any({worker for _, worker, *_ in votes} & {*TASKS} for votes in others)


def test_a_proposal_shows_rows_counts_and_flags():
    assert refusal(write("v.csv", TABLES["a column for each name"][0])).splitlines() == [
        "v.csv: no worker column among 'id', 'Ann', 'Bo', 'Cy', 'Final'.",
        "Nothing was judged. This reading fits:",
        "",
        "   27 votes by 3 annotators on 9 tasks, for 1 question (label)",
        "     task  annotator  question  answer",
        "     t0    Ann        label     cat",
        "     t0    Bo         label     cat",
        "     t8    Bo         label     eel",
        "     t8    Cy         label     eel",
        "   Note: v.csv: the columns 'Ann', 'Bo', 'Cy' were read as one annotator each, and 'Final' as data.",
        "   If that is right, pass:",
        "     --layout column-per-person",
    ]


def test_where_nothing_tells_people_from_tasks_both_readings_are_shown():
    path = write("v.csv", "x,p,q,r\nk,a,b,a\nl,b,a,b\nm,a,b,b\nn,b,a,a\no,b,b,a\n".replace("k,a,b,a", "k,a,a,b"))
    assert {flags[1] for flags in proposed(path)} == {"column-per-person", "row-per-person"}


def test_a_second_column_may_be_a_question_or_part_of_the_task():
    path = write("v.csv", TABLES["long, with a row for each question"][0])
    assert len(read_with(proposed(path)[1], path)[0].data) == 18
    assert len(read(path, columns=["question="])[0].form.questions) == 1


def test_a_form_that_repeats_its_questions_has_numbered_tasks():
    rows = (["3/14/2026 9:00", *(say(t, w) for t in TASKS for say in (_pet, _size))] for w in PEOPLE)
    path = write("v.csv", _csv(["Timestamp", *["pet", "size"] * 9], *rows))
    flags = proposed(path)[0]
    right = [(str(TASKS.index(t) + 1), f"respondent {PEOPLE.index(w) + 1}", *rest) for t, w, *rest in TWO]
    assert cast(read_with(flags, path)[0]) == right
    assert "only we numbered" in refusal(path, layout=flags[1], gold=write("g.csv", "task,pet\n1,cat\n"))


def _own(person, header=("id", "label")):
    return [list(header), *([task, _pet(task, person)] for task in TASKS)]


@pytest.mark.parametrize("header", [("id", "label"), ("Bild", "Urteil")])
def test_a_sheet_for_each_person_is_read_whole_and_other_sheets_are_named(header):
    sheets = {"Guide": [["Read", "this", "first"], ["a", "b", "c"]], "Gold": _own("Ann", header)}
    path = workbook("v.xlsx", **sheets, **{person: _own(person, header) for person in PEOPLE})
    ballots, _ = read_with(proposed(path)[0], path)
    assert cast(ballots) == ONE
    assert "left out 'Guide', 'Gold'" in ballots.notes[0]


def test_a_file_for_each_person_may_have_any_columns():
    def rows(who):
        return ([t, f"This is all about {t}", _pet(t, who), _size(t, who)] for t in TASKS)

    paths = [write(f"{who}.csv", _csv(["ref", "Satz", "pet", "size"], *rows(who))) for who in PEOPLE]
    assert cast(read_with(proposed(*paths)[0], *paths)[0]) == TWO


@pytest.mark.parametrize(
    ("header", "cells"),
    [
        (lambda w: ["id", f"label of {w}"], lambda t: []),
        (lambda w: ["id", w], lambda t: []),
        (lambda w: ["id", "user", "label"], lambda t: [t < "t4"]),
        (lambda w: ["id", "label", "mine"], lambda t: ["cat"]),
    ],
)
def test_in_a_file_for_each_person_other_columns_are_not_taken_for_the_person_or_their_answer(header, cells):
    paths = [write(f"{w}.csv", _csv(header(w), *([t, *cells(t), _pet(t, w)] for t in TASKS))) for w in PEOPLE]
    assert cast(read_with(proposed(*paths)[0], *paths)[0]) == ONE


def test_counts_of_votes_are_not_proposed_as_annotators():
    rows = ([at, at % 4, 3 - at % 4] for at in range(24))
    assert "reading fits" not in refusal(write("v.csv", _csv(["id", "cat", "dog"], *rows)))


def test_numbered_columns_of_names_are_no_votes():
    rows = ([at, PEOPLE[at % 3], PEOPLE[(at + 1) % 3], "cat"] for at in range(20))
    assert "may say who voted" in refusal(write("v.csv", _csv(["id", "reviewer1", "reviewer2", "decision"], *rows)))
    assert len(cast(read("v.csv", choices=";".join(PEOPLE))[0])) == 40


def test_a_row_of_averages_is_no_task():
    assert list(read(write("v.csv", "id,rater1,rater2\nt,1,2\nAverage,1,2\n"))[0].data) == ["t"]


def test_a_files_name_is_the_person_when_the_layout_says_so():
    path = write("Ann.csv", "id,user,label\n1,author of the post,cat\n")
    assert cast(read(path, layout="file-per-person")[0]) == [("1", "Ann", "label", "cat")]


def test_numbered_annotators_may_answer_several_questions_and_be_named():
    header = ["id", *(f"rater{at}_{name}" for at in (1, 2, 3) for name in ("id", "pet", "size", "comment"))]
    cells = lambda t: [cell for w in PEOPLE for cell in (w, _pet(t, w), _size(t, w), "")]  # noqa: E731
    assert cast(read(write("v.csv", _by_task(header, lambda t: [t, *cells(t)])))[0]) == TWO


def test_a_comparison_under_unknown_names_is_proposed_as_one():
    def row(task, who):
        return [task, who, f"one way to say {task}", f"another way to say {task}", "AB"[_pet(task, who) == "cat"]]

    path = write("v.csv", _long(["ref", "rater", "summary_a", "summary_b", "better"], row))
    ballots, _ = read_with(proposed(path)[0], path)
    assert cast(ballots)[0] == ("t0", "Ann", "winner", "right")


def test_comparisons_may_have_a_column_of_questions():
    rows = "1,a,x,y,style,x\n1,a,x,y,facts,y\n1,b,y,x,facts,y\n"
    ballots, _ = read(write("v.csv", "task,worker,left,right,aspect,winner\n" + rows))
    assert [vote[2:] for vote in cast(ballots)] == [("facts", "right"), ("style", "left"), ("facts", "left")]


def test_answers_that_look_like_names_of_columns_are_not_taken_for_the_header():
    path = write("v.tsv", "Satz\tAnn\tBo\n" + "".join(f"a, b, c, d, {at}\tleft\tright\n" for at in range(3)))
    assert list(read(path, columns=["task=Satz", "worker=Ann", "worker=Bo"])[0].data) == [
        f"a, b, c, d, {at}" for at in range(3)
    ]


def test_nothing_is_proposed_for_a_table_without_a_header():
    assert "add a header above it" in refusal(write("v.csv", _csv(*(vote[:2] + vote[3:] for vote in ONE))))


NUMBERED = _by_task(["ref", "annotator1", "annotator2"], lambda t: [t, *_pets(t)[:2]])


@pytest.mark.parametrize("flag", ["gold", "models"])
def test_rows_that_we_numbered_are_joined_to_nothing_but_by_their_own_ids(flag):
    path, other = write("v.csv", NUMBERED), {flag: write("other.csv", "task,label\nt1,dog\n")}
    assert "its rows are numbered from 1" in read(path)[0].notes[0]
    assert proposed(path, **other) == [["--column", "task=ref"]]
    assert "only we numbered" in refusal(path, **{flag: write("other.csv", "task,label\n1,dog\n")})


def test_two_tables_that_we_numbered_are_joined_by_a_column():
    header, *rows = NUMBERED.splitlines()
    paths = write("a.csv", NUMBERED), write("b.csv", "\n".join([header, *rows[::-1]]))
    votes = cast(read_with(proposed(*paths)[0], *paths)[0])
    assert [vote[3] for vote in votes if vote[0] == "t0"] == ["cat"] * 4


@pytest.mark.parametrize("flag", ["gold", "models"])
def test_a_file_beside_the_votes_has_flags_of_its_own(flag):
    path = write("v.csv", _long(["task", "worker", "label"], lambda t, w: [t, w, _pet(t, w)]))
    other = {flag: write("other.csv", "ref,said,why\nt0,cat,It purrs\nt1,dog,It barks\n")}
    own = f"--{flag.removesuffix('s')}-column"
    assert proposed(path, **other) == [[own, "task=ref", own, "label=said"]]


def test_a_models_file_may_have_a_column_for_each_model():
    path = write("v.csv", "task,worker,label\n1,a,cat\n2,a,dog\n")
    ballots, _ = read(
        path, models=write("m.csv", "id,gpt,llama\n1,cat,dog\n2,dog,\n"), model_columns=["model=gpt", "model=llama"]
    )
    assert ballots.models[["task", "model", "answer"]].to_numpy().tolist() == [
        ["1", "gpt", "cat"],
        ["2", "gpt", "dog"],
        ["1", "llama", "dog"],
    ]


def test_people_who_write_their_answers_in_two_ways_are_refused_until_those_are_joined():
    paths = [
        write(f"{who}.csv", "id,label\n" + "".join(f"{at},{words[at % 2]}\n" for at in range(6)))
        for who, words in (("ann", ("no", "yes")), ("bo", "01"))
    ]
    assert "'ann' gave 'no', 'yes', and 'bo' gave '0', '1'" in refusal(*paths)
    write("crowdjury.toml", '[defaults.questions.label]\nlabel_map = { 0 = "no", 1 = "yes" }')
    assert len(cast(read(*paths)[0])) == 12


def test_a_column_of_votes_that_is_left_out_is_named():
    path = write("v.csv", _by_task(["id", "rater1", "rater2", "Cy"], lambda t: [t, *_pets(t)]))
    assert "'Cy' holds the same answers" in read(path)[0].notes[0]
    path = write("v.csv", "task,worker,label,\n1,a,x,y\n")
    assert "column 4 has no name" in read(path)[0].notes[0]


def test_a_file_without_votes_is_named():
    paths = write("a.csv", "id,label\n1,x\n"), write("b.csv", "id,label\n1,\n")
    assert "b.csv has no votes." in read(*paths)[0].notes


def test_sentences_are_classes_if_they_recur_or_are_listed():
    def table(say):
        return write("v.csv", _long(["task", "worker", "label"], lambda t, w: [t, w, f"It is a {say(t, w)}"]))

    assert len(cast(read(table(_pet))[0])) == 27
    assert "are free text" in refusal(table(lambda t, w: t), columns=["label=label"], kind="label")
    assert len(cast(read("v.csv", choices=";".join(f"It is a {t}" for t in TASKS))[0])) == 27


def test_a_control_with_two_names_is_joined_under_one_labeling_config():

    paths = [
        samples.export(samples.project(name, [({"text": "a"}, ["Yes"])]), stem=name) for name in ("tone", "sentiment")
    ]
    note = next(note for note in read(*paths)[0].notes if "--same-question" in note)
    ballots, _ = read(*paths, label_config=write("c.xml", samples.BINARY), **following(note))
    assert [vote[2:] for vote in cast(ballots)] == [("sentiment", "Yes")] * 2
