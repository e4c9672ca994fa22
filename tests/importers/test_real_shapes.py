"""Files as people keep them, which once passed for something else."""

import pytest

from kit.samples import cast, judged, proposed, read, read_with, refusal, write

PETS = ("cat", "dog", "eel")
HEADER = "task,worker,label\n"


def _table(header, rows, name="v.csv"):
    return write(name, header.strip() + "\n" + "".join(",".join(map(str, row)) + "\n" for row in rows))


def _answers(path, **options):
    return [answer for *_, answer in cast(read(path, **options)[0])]


TICKS = [(task, who, pet) for task in range(4) for who in "ab" for pet in PETS[: 1 + task % 2]]


def test_a_row_for_each_tick_is_proposed_as_one_answer():
    path = _table(HEADER, TICKS)
    ticks, last = (cast(read_with(flags, path)[0]) for flags in proposed(path))
    assert [answer for *_, answer in ticks] == (['["cat"]'] * 2 + ['["cat","dog"]'] * 2) * 2
    assert {answer for *_, answer in last} == {"cat", "dog"}
    assert "8 votes" in refusal(path)
    assert "12 votes" not in refusal(path)


def test_answers_at_different_times_are_corrections():
    rows = [(*row, f"2026-03-01 10:{at:02}") for at, row in enumerate(TICKS)]
    assert judged(_table("task,worker,label,updated_at", rows)).tasks["label"].tolist() == ["cat", "dog"] * 2


@pytest.mark.parametrize("cell", ['"cat, dog"', "cat;dog"])
def test_a_row_with_several_ticks_is_a_whole_answer(cell):
    path = _table(HEADER, [(1, "a", cell), (1, "a", "eel"), (2, "a", "cat")])
    assert _answers(path, kind="multilabel") == ['["cat","dog"]', '["eel"]', '["cat"]']


def test_a_row_that_is_marked_as_skipped_is_no_vote():
    rows = [(1, "a", "cat", "FALSE"), (1, "b", "dog", "TRUE"), (2, "a", "", "yes"), (2, "b", "dog", "")]
    ballots, _ = read(_table("task,worker,label,skipped", rows))
    assert ballots.answers["reason"].tolist() == ["", "skipped", "skipped", ""]


def test_a_skip_in_a_row_of_several_people_drops_nobody():
    assert _answers(_table("id,rater1,rater2,skipped", [(1, "cat", "cat", "yes")])) == ["cat", "cat"]


@pytest.mark.parametrize(
    ("typed", "choices", "votes"),
    [
        ("cat dog - ? Skip", None, "cat dog"),
        ("cat dog - - -", "cat;dog", "cat dog"),
        ("cat dog ?", "cat;dog;?", "cat dog ?"),
        ("+ - 0", None, "+ - 0"),
        ("keep skip", None, "keep skip"),
    ],
)
def test_a_sign_for_a_skip_is_no_class(typed, choices, votes):
    path = _table(HEADER, [(at, "a", cell) for at, cell in enumerate(typed.split())])
    assert _answers(path, choices=choices) == votes.split()


def test_steps_in_words_lead_to_ratings_without_those_who_opted_out():
    steps = ["1 - Poor", "2 - Fair", "3 - Good", "5 - Excellent", *["N/A - cannot judge", "Don't know"] * 2]
    path = _table(HEADER, [(at, "a", cell) for at, cell in enumerate(steps)])
    assert "pass --kind rating" in " ".join(read(path)[0].notes)
    assert list(map(float, _answers(path, kind="rating"))) == [1, 2, 3, 5]


def _stars(**people):
    return _table(HEADER, [(task, who, say(1 + task % 5)) for task in range(20) for who, say in people.items()])


@pytest.mark.parametrize("others", [{}, {"c": int}, {"c": int, "d": lambda stars: 20 * stars}])
@pytest.mark.parametrize("factor", [20, 0.1])
def test_ratings_on_two_scales_are_refused(others, factor):
    assert "share no scale" in refusal(_stars(a=int, b=lambda stars: factor * stars, **others), kind="rating")


def test_a_harsh_rater_and_one_who_always_says_the_same_are_no_other_scale():
    path = _stars(a=lambda stars: 15 * stars + 25, b=lambda stars: 10 * stars, c=lambda _: 1)
    assert len(_answers(path, kind="rating")) == 60


def _tasks(path):
    return list(read_with(proposed(path)[0], path)[0].data)


def test_a_forms_question_on_another_scale_is_no_task():
    steps, texts = ("Disagree", "Neutral", "Agree", "Strongly agree"), ["Cats purr", "Eels fly", "Dogs bark", "Up"]
    rows = [(f"p{at}", "Very", *steps, 20 + at) for at in range(5)]
    assert (
        _tasks(_table(f"Your name,How familiar are you with pets?,{','.join(texts)},How old are you?", rows)) == texts
    )


def test_a_question_that_qualtrics_words_differently_is_no_task():
    titles = ("Start Date", "End Date", "Response ID", *(f"How natural is clip {at}?" for at in range(4)), "Years?")
    rows = [("2026-03-01", "2026-03-01", f"R_{at}", 1, 2, 4, 5, 1 + at) for at in range(5)]
    assert _tasks(_table("StartDate,EndDate,ResponseId,Q1,Q2,Q3,Q4,Q5", [titles, *rows])) == ["Q1", "Q2", "Q3", "Q4"]


def test_each_item_of_a_hit_is_a_task():
    header = "HITId,WorkerId,WorkTimeInSeconds,Input.text1,Input.text2,Answer.pet_1,Answer.pet_2,Answer.feedback"
    rows = [("h", "a", 8, "p", "q", "cat", "dog", "{}"), ("h", "b", 8, "p", "q", "cat", "eel", "Fun")]
    ballots, _ = read(path := _table(header, [*rows, ("i", "a", 8, "r", "", "dog", "cat", "{}")]))
    assert [(task, who, pet) for task, who, _, pet in cast(ballots)] == [
        ("h/1", "a", "cat"),
        ("h/1", "b", "cat"),
        ("h/2", "a", "dog"),
        ("h/2", "b", "eel"),
        ("i/1", "a", "dog"),
    ]
    assert [row["Input.text"] for row in ballots.data.values()] == ["p", "q", "r"]
    assert set(ballots.answers["seconds"]) == {4}
    assert list(read(path, columns=["label=Answer.pet_1", "label=Answer.pet_2"])[0].data) == ["h", "i"]


def test_two_questions_about_a_pair_of_texts_are_one_task():
    path = _table("HITId,WorkerId,Input.text1,Input.text2,Answer.q1,Answer.q2", [("h", "a", "p", "q", "yes", "no")])
    assert [(task, name) for task, _, name, _ in cast(read(path)[0])] == [("h", "Answer.q1"), ("h", "Answer.q2")]


@pytest.mark.parametrize("ids", ["id", "nothing"])
def test_a_judges_file_without_ids_is_joined_by_its_texts(ids):
    path = _table(f"{ids},text,rater1,rater2", [(7 + at, f"A {pet}", pet, pet) for at, pet in enumerate(PETS)])
    models = _table("sentence,gpt_label", [(f"A {pet}", pet) for pet in PETS[::-1]], "gpt.csv")
    ballots, _ = read_with(proposed(path, models=models)[0], path, models=models)
    said = dict(zip(ballots.models["task"], ballots.models["answer"], strict=True))
    assert said == {task: pet for task, _, _, pet in cast(ballots)}


def test_a_long_table_beside_a_column_of_the_same_classes_is_not_two_annotators():
    rows = [
        (f"p{at}", f"u{(at + turn) % 7}", PETS[(at + (at % 9 == turn)) % 3], PETS[at % 3])
        for at in range(30)
        for turn in range(3)
    ]
    path = _table("pic,wer,said,src", rows)
    assert proposed(path)[0] == ["--column", "task=pic", "--column", "worker=wer", "--column", "label=said"]
