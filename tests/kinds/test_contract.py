"""What every kind of question must do. A kind's examples are in tests/kinds/NAME/example.py."""

import csv
import dataclasses
import html
import io
import json
import random
import re
from functools import cached_property
from importlib import import_module
from itertools import product
from pathlib import Path

import msgspec
import numpy as np
import pytest
from msgspec.structs import replace
from redis import Redis

from crowdjury import kinds
from crowdjury.exporters.exports import ExportOptions, export_all
from crowdjury.importers.reading import read_votes
from crowdjury.judge.ballots import collect_ballots, read_answer
from crowdjury.judge.pipeline import judge
from crowdjury.judge.practice.choosing import choose
from crowdjury.judge.review import add_copied_review, next_reviews
from crowdjury.kinds.media import Media
from crowdjury.labelstudio.config import parse_config
from crowdjury.labelstudio.predictions import Change, Verdict, compare, metas, new_prediction, result_items
from crowdjury.labelstudio.tasks import read_prediction, read_task
from crowdjury.live.jobs.job import run_job
from crowdjury.live.jobs.refit import refit
from crowdjury.live.stored import results
from crowdjury.live.stored.store import Store
from crowdjury.model.ballots import ACCEPTED, MISFIT
from crowdjury.model.earlier import EarlierTask
from crowdjury.model.policy import make_policy
from crowdjury.model.practice import PracticeBallots
from crowdjury.readmodel.result import build
from crowdjury.report.feedback import Feedback
from crowdjury.report.offline import render_report
from crowdjury.settings import Settings
from crowdjury.sheets.options import InputOptions
from kit.builders import annotation
from kit.dashboard import logged_in
from kit.few_tasks import Project, assert_alike, stored
from kit.memory_studio import MemoryStudio

TASKS, WORKERS = 24, 5
# Everybody agrees on these tasks. On each later one somebody dissents, and the last has no votes.
UNANIMOUS = range(1, 19)
PLAIN = (type(None), bool, int, float, str)


def examples(name):
    if not (Path(__file__).parent / name / "example.py").exists():
        return {}
    return import_module(f"tests.kinds.{name}.example").EXAMPLES


class Case:
    """One example, and a small project made of it."""

    def __init__(self, name, example):
        self.example, self.results, self.form = example, example.results, parse_config(example.config)
        (question,) = self.form.questions
        self.policy = make_policy({"questions": {question.name: dict(example.policy)}})
        self.asked, self.kind = kinds.under_policy(question, self.policy.question(question.name)), kinds.named(name)

    def truth(self, task):
        """Its place among the example's results."""
        return task % len(self.results)

    def wrong(self, task):
        return self.truth(task + 1)

    def votes(self):
        """(task, worker, result). The first worker dissents more often than the second, and the rest never do."""
        dissenters = {19: 1, 20: 1, 21: 1, 22: 1, 23: 2}
        return [
            (task, worker, self.results[self.wrong(task) if dissenters.get(task) == worker else self.truth(task)])
            for task, worker in product(range(1, TASKS), range(1, WORKERS + 1))
        ]

    def export(self, votes):
        """The project as Label Studio exports it. The votes are cast in the order given."""
        tasks = {n: {"id": n, "data": self.example.data(n), "annotations": []} for n in range(1, TASKS + 1)}
        for task, worker, result in votes:
            tasks[task]["annotations"].append(annotation(worker, result))
        return list(tasks.values())

    def judge(self, export):
        return judge(collect_ballots(map(read_task, export), self.form), self.policy)

    def project(self, votes):
        return Project(collect_ballots(map(read_task, self.export(votes)), self.form), self.policy)

    @cached_property
    def fit(self):
        return self.project(self.votes()).fit()

    @cached_property
    def judgement(self):
        return self.judge(self.export(self.votes()))

    @cached_property
    def question(self):
        """As judged, and so with its tolerance."""
        return self.judgement.questions[0]

    @cached_property
    def values(self):
        """What the engine sees of each of the example's results."""
        answers = self.judgement.answers.drop_duplicates("task").set_index("task")
        by_place = {self.truth(task): answers.loc[task, "value"] for task in UNANIMOUS}
        return np.array([by_place[place] for place in range(len(self.results))], object)

    def answer(self, result):
        (read,) = read_task({"id": 1, "annotations": [annotation(1, result)]}).annotations
        return read_answer(self.asked, [item for item in read.items if item.control not in self.asked.parts])

    def agree(self, one, other):
        return self.kind.agree(self.question, list(one), list(other))

    def assert_same_verdicts(self, judgement, within=1e-3):
        """As for the plain project. An engine that iterates may stop a hair away."""
        ours, theirs = (each.tasks.set_index("task").sort_index() for each in (self.judgement, judgement))
        voted = ours["votes"] > 0
        assert theirs["votes"].tolist() == ours["votes"].tolist()
        assert theirs["status"].tolist() == ours["status"].tolist()
        apart = self.kind.distance(self.question, *(t.loc[voted, "verdict"].to_numpy(object) for t in (ours, theirs)))
        assert apart.max() <= self.question.tolerance * 10 * within
        assert theirs["confidence"].tolist() == pytest.approx(ours["confidence"].tolist(), abs=within, nan_ok=True)


EXAMPLES = {f"{name}: {title}": (name, each) for name in kinds.NAMES for title, each in examples(name).items()}
FIRST = {name: title for title, (name, _) in reversed(EXAMPLES.items())}.values()  # for `make test-fast`


@pytest.fixture(
    scope="module", params=[pytest.param(each, marks=() if each in FIRST else pytest.mark.slow) for each in EXAMPLES]
)
def case(request):
    return Case(*EXAMPLES[request.param])


def without_ids(result):
    """What a result says, less what the editor adds to each item."""
    items = ({key: item[key] for key in ("from_name", "to_name", "type", "value")} for item in result)
    return sorted(items, key=lambda item: json.dumps(item, sort_keys=True))


def pages(report):
    """Each page of a report by its anchor, as words."""
    parts = re.split(r'<\w+ (?=[^>]*class="page\b)[^>]*\bid="([^"]+)"[^>]*>', report)[1:]
    words = (" ".join(html.unescape(re.sub(r"<[^>]+>", " ", part)).split()) for part in parts[1::2])
    return dict(zip(parts[::2], words, strict=True))


def is_plain(value):
    """Whether msgspec and NumPy can store it."""
    if isinstance(value, dict):
        return all(type(key) is str and is_plain(each) for key, each in value.items())
    if isinstance(value, list):
        return all(map(is_plain, value))
    return value.dtype.kind in "biuf" if isinstance(value, np.ndarray) else type(value) in PLAIN


def rows(content):
    return list(csv.DictReader(io.StringIO(content.decode())))


@pytest.mark.parametrize("name", kinds.NAMES)
def test_every_kind_has_an_example(name):
    assert examples(name), f"Write tests/kinds/{name}/example.py. kit/examples.py says what goes in it."
    assert kinds.named(name).name == name


def test_the_config_asks_one_question_of_this_kind(case):
    assert kinds.of(case.question) is case.kind
    assert case.form.unjudged == ()


def test_a_result_becomes_an_answer_and_the_answer_that_result(case):
    answers = [case.answer(result) for result in case.results]
    assert all(answer and isinstance(answer, str) for answer in answers)
    assert len(set(answers)) == len(answers) > 1
    for answer, result in zip(answers, case.results, strict=True):
        written = result_items(case.asked, answer)
        assert case.answer(written) == answer
        assert without_ids(written) == without_ids(result)
        assert case.answer(result[::-1]) == answer


@pytest.mark.parametrize("junk", [None, 7, "text", [], [[]], {"x": {}}], ids=repr)
def test_a_result_of_any_shape_is_read_without_failing(case, junk):
    item = next(item for result in case.results for item in result if item["from_name"] == case.asked.name)
    results = [[item | {"value": junk}], *([item | {"value": item["value"] | {key: junk}}] for key in item["value"])]
    judgement = case.judge(case.export([(1, worker, result) for worker, result in enumerate(results, 1)]))
    assert len(judgement.answers) == len(results)
    assert judgement.answers["reason"].iloc[0] == MISFIT or isinstance(junk, dict)


def test_a_prediction_carries_its_answer_and_is_no_vote_when_accepted_unchanged(case):
    for result in case.results:
        answer = case.answer(result)
        wanted = new_prediction([Verdict(case.question, answer, 0.9, "settled", False, 3)], "settled")
        stored = read_prediction(json.loads(json.dumps(wanted.body())))
        assert metas(stored.result)[case.asked.name]["verdict"] == answer
        assert compare(stored, wanted) == Change.NONE
        if result:  # an answer of no items has only a blank item, to hold our `meta`
            assert case.answer(stored.result) == answer
            copy = annotation(1, [item | {"origin": "prediction"} for item in stored.result], parent_prediction=7)
            task = case.export([])[0] | {"annotations": [copy], "predictions": [wanted.body() | {"id": 7}]}
            assert case.judge([task]).set_aside == {ACCEPTED: 1}


def test_a_prediction_is_written_again_for_another_answer_and_a_withheld_one_gives_none_away(case):
    verdicts = [Verdict(case.question, case.answer(result), 0.9, "settled", False, 3) for result in case.results]
    first, *others = (new_prediction([verdict], "settled") for verdict in verdicts)
    assert all(compare(read_prediction(first.body()), other) <= Change.VERDICT for other in others)
    first, *others = (new_prediction([verdict], "settled", withhold=True).result for verdict in verdicts)
    assert all(other == first for other in others)
    assert case.answer(first) not in [case.answer(result) for result in case.results if result]


def test_the_distance_is_a_metric_and_sets_the_example_answers_apart(case):
    size = len(case.values)
    one, other = np.repeat(case.values, size), np.tile(case.values, size)
    apart = case.kind.distance(case.question, one, other).reshape(size, size)
    assert np.isfinite(apart).all()
    assert apart == pytest.approx(apart.T)
    assert (apart.diagonal() == 0).all()
    assert (apart[:, None, :] <= apart[:, :, None] + apart[None, :, :] + 1e-9).all()
    assert (case.agree(one, other).reshape(size, size) == np.eye(size, dtype=bool)).all()
    assert len(case.kind.distance(case.question, one[:0], other[:0])) == 0


def test_mirroring_swaps_the_sides_of_a_comparison_and_changes_no_other_answer(case):
    swapped = {"left": "right", "right": "left"} if case.question.kind == "comparison" else {}
    values = np.array([*case.values, "left", "right", "tie"], object)  # a class may be named as a side is
    mirrored = np.repeat([True, False], len(values))
    found = case.kind.codec.mirror(np.tile(values, 2), mirrored)
    assert list(found) == [*(swapped.get(value, value) for value in values), *values]


def test_the_verdict_agrees_with_the_crowd_and_is_less_sure_where_somebody_dissents(case):
    tasks = case.judgement.tasks.set_index("task")
    voted = tasks.loc[: TASKS - 1]
    assert case.judgement.set_aside == {}
    assert (voted["votes"] == WORKERS).all()
    assert case.agree(voted["verdict"], case.values[[case.truth(task) for task in voted.index]]).all()
    assert voted["confidence"].between(0.5, 1).all()
    assert tasks.loc[UNANIMOUS, "confidence"].mean() > voted.drop(UNANIMOUS)["confidence"].mean()
    assert (tasks.loc[UNANIMOUS, "status"] == "settled").all()


def test_the_expected_loss_is_in_the_kinds_measure_and_grows_with_dissent(case):
    voted = case.judgement.tasks.set_index("task").loc[: TASKS - 1]
    assert 0 <= voted.loc[UNANIMOUS, "loss"].mean() < voted.drop(UNANIMOUS)["loss"].mean()
    right, wrong = (case.values[[*map(pick, voted.index)]] for pick in (case.truth, case.wrong))
    losses = case.kind.distance.losses
    assert losses(case.question, right, right)[0].sum() == 0
    assert voted["loss"].sum() < losses(case.question, right, wrong)[0].sum() / 5
    assert voted["size"].sum() == pytest.approx(losses(case.question, right, right)[1].sum(), rel=0.1)


def test_whoever_dissents_most_is_the_least_accurate(case):
    workers = case.judgement.workers.set_index("worker")
    assert workers["votes"].to_dict() == dict.fromkeys(range(1, WORKERS + 1), TASKS - 1)
    assert workers["accuracy"].between(0, 1).all()
    assert workers.loc[1, "accuracy"] < workers.drop(1)["accuracy"].min()


def test_the_order_of_votes_and_tasks_changes_nothing(case):
    votes, chance = case.votes(), random.Random(0)
    export = case.export(chance.sample(votes, len(votes)))
    case.assert_same_verdicts(case.judge(chance.sample(export, len(export))))


def test_the_names_of_workers_change_nothing(case):
    names = {worker: f"{'zyxwv'[worker - 1]}@example.com" for worker in range(1, WORKERS + 1)}
    renamed = case.judge(case.export([(task, names[worker], result) for task, worker, result in case.votes()]))
    case.assert_same_verdicts(renamed)
    ours, theirs = (each.workers.set_index("worker")["accuracy"] for each in (case.judgement, renamed))
    assert theirs.to_dict() == pytest.approx(ours.rename(names).to_dict(), abs=1e-3)


@pytest.mark.parametrize("task", [1, TASKS], ids=["against every vote", "alone"])
def test_gold_decides_its_task_and_is_no_vote(case, task):
    export, gold = case.export(case.votes()), case.results[case.wrong(task)]
    export[task - 1]["annotations"].append(annotation(WORKERS + 1, gold, ground_truth=True, updated_by=WORKERS + 1))
    judgement = case.judge(export)
    row = judgement.tasks.set_index("task").loc[task]
    assert (row["gold"], row["confidence"], row["status"]) == (True, 1, "settled")
    assert (row["verdict"], row["label"]) == (case.values[case.wrong(task)], case.answer(gold))
    assert judgement.tasks["votes"].tolist() == case.judgement.tasks["votes"].tolist()


def test_a_fit_s_parameters_are_plain_data(case):
    assert is_plain(stored(case.fit.parameters.shared))
    assert is_plain(case.fit.parameters.by_task.to_numpy(object).tolist())


@pytest.mark.parametrize("tasks", [[1], [2, 19, 23, TASKS], [TASKS]], ids=["one", "several", "without votes"])
def test_a_few_tasks_are_judged_by_the_parameters_as_the_full_fit_judged_them(case, tasks):
    some = case.project(case.votes()).judge(tasks, case.fit)
    assert set(tasks) - {TASKS} <= set(some.tasks.index)
    assert_alike(some, case.fit)


def test_a_fit_of_no_votes_has_no_parameters(case):
    assert case.project([]).fit().parameters.whole_only


def test_new_votes_are_judged_by_the_parameters_much_as_a_refit_judges_them(case):
    """Task 1 gains a newcomer's dissent, and on task 2 most annotators change their minds."""
    changed = [(2, worker, case.results[case.wrong(2)]) for worker in range(2, WORKERS + 1)]
    project = case.project([*case.votes(), (1, WORKERS + 1, case.results[case.wrong(1)]), *changed])
    some, refit = (fit.tasks.loc[[1, 2]] for fit in (project.judge([1, 2], case.fit), project.fit()))
    assert some["votes"].tolist() == [WORKERS + 1, WORKERS]
    assert case.agree(some["verdict"], refit["verdict"]).all()
    assert some["confidence"][2] == pytest.approx(refit["confidence"][2], abs=0.1)
    # Only a refit can learn that the newcomer is careless, and so be surer.
    assert 0.5 < some["confidence"][1] < refit["confidence"][1] + 0.1


@pytest.mark.slow
def test_in_a_large_project_a_vote_reaches_its_prediction_and_its_page_with_no_full_fit(case, redis_url, monkeypatch):
    export = case.export(case.votes())
    export[0]["annotations"], votes = export[0]["annotations"][1:], export[0]["annotations"]
    studio, settings = MemoryStudio([*map(read_task, export)]), Settings(small_project=0, redis_url=redis_url)
    studio.details["label_config"], studio.policy = case.example.config, case.policy.model_dump(exclude_unset=True)
    monkeypatch.setattr("crowdjury.live.jobs.job.LabelStudio", lambda _: studio)
    store = Store(Redis.from_url(redis_url), 7)
    refit(settings, store.redis, 7)
    studio.put(replace(studio.tasks[1], annotations=read_task({"id": 1, "annotations": votes}).annotations))
    run_job(settings, store.redis, 7)
    assert metas(studio.tasks[1].ours[0].result)[case.asked.name]["votes"] == WORKERS
    case.assert_same_verdicts(results.load(store), within=0.05)
    assert logged_in(settings).get("/projects/7/tasks/1").status_code == 200


def test_a_task_without_votes_has_no_verdict(case):
    row = case.judgement.tasks.set_index("task").loc[TASKS]
    assert row[["verdict", "label", "confidence"]].isna().all()
    assert (row["votes"], row["status"]) == (0, "collecting")


@pytest.mark.parametrize(("tasks", "votes"), [(0, 0), (3, 0), (3, 1)])
def test_a_project_with_no_tasks_no_votes_or_one_vote_is_judged_shown_and_exported(case, tasks, votes):
    judgement = case.judge(case.export(case.votes()[:votes])[:tasks])
    assert judgement.tasks["verdict"].notna().sum() == votes
    assert (judgement.statuses["status"] != "settled").sum() == tasks
    assert "overview" in pages(render_report(judgement, "Early days"))
    assert len(rows(export_all(judgement)["tasks.csv"])) == tasks


def test_the_report_has_a_page_for_every_task_and_annotator_and_no_dead_link(case):
    report = render_report(case.judgement, "Contract")
    found = pages(report)
    assert set(re.findall(r'href="#([^"?]+)', report)) <= set(re.findall(r' id="([^"]+)"', report))
    assert sum(anchor.startswith("annotator-") for anchor in found) == WORKERS
    assert not re.search(r"\b(nan|NaN|inf|Undefined)\b|<NA>", " ".join(found.values()))
    why = {int(re.search(r"Task (\d+)", page)[1]): page for anchor, page in found.items() if anchor.startswith("task-")}
    assert sorted(why) == list(range(1, TASKS + 1))
    assert "None yet" in why[TASKS]
    assert "None yet" not in why[1]
    for text in case.example.data(1).values():
        assert not isinstance(text, str) or text in why[1] or html.escape(text) in report


def test_a_why_page_tells_one_answer_from_another(case):
    """With the same task, voters and figures, all that can differ is how the answer is shown."""
    shown = set()
    for result in case.results:
        export = case.export([])[:1]
        export[0]["annotations"].append(annotation(1, result, ground_truth=True))
        (page,) = (page for anchor, page in pages(render_report(case.judge(export), "")).items() if "task-" in anchor)
        shown.add(page)
    assert len(shown) == len(case.results)


def test_the_exports_hold_the_verdicts(case):
    files = export_all(case.judgement, ExportOptions(include_unsettled=True))
    tasks, workers = rows(files["tasks.csv"]), rows(files["workers.csv"])
    labels = case.judgement.tasks.set_index("task")["label"].dropna()
    # A cell that a spreadsheet would take for a formula has a quote in front.
    assert {int(row["task"]): row["label"].removeprefix("'") for row in tasks if row["label"]} == labels.to_dict()
    assert all(tasks[0][column] for column in case.kind.engine.task_columns)
    assert all(workers[0][column] for column in case.kind.engine.worker_columns)

    manifest = json.loads(files["manifest.json"])
    assert manifest["votes"] == len(case.votes())
    assert set(case.kind.training) <= manifest["files"].keys() | manifest["not_written"].keys()
    for name in case.kind.training.keys() & files.keys():
        records = [*map(json.loads, files[name].splitlines())] if name.endswith(".jsonl") else json.loads(files[name])
        assert records

    imported = json.loads(files["label-studio-import.json"])
    assert [task["data"] for task in imported] == [case.example.data(task) for task in labels.index]
    assert [case.answer(task["annotations"][0]["result"]) for task in imported] == labels.tolist()


def test_every_file_is_written_once_the_review_has_overruled_verdicts(case):
    """The expert's answer may have more or fewer regions, parts or items than the verdict that it replaces."""
    drawn = next_reviews(case.judgement, 4, random_only=True)
    draws = [(task, draw, True) for task, draw in zip(drawn["task"], drawn["draw"], strict=True)]
    answered = [
        read_task({"id": task, "annotations": [annotation(WORKERS + 1, case.results[case.wrong(task)])]})
        for task in drawn["task"]
    ]
    ballots = collect_ballots(map(read_task, case.export(case.votes())), case.form)
    files = export_all(judge(add_copied_review(ballots, draws, answered), case.policy))
    manifest = json.loads(files["manifest.json"])
    assert (manifest["review"]["answered"], manifest["review"]["corrected"]) == (4, 4)
    assert "label-studio-import.json" in manifest["error"].keys() & files.keys()


@pytest.mark.parametrize("with_config", [True, False], ids=["with the config", "without it"])
def test_its_label_studio_export_is_judged_as_the_live_project_is(case, with_config, tmp_path):
    (export := tmp_path / "export.json").write_text(json.dumps(case.export(case.votes())))
    (config := tmp_path / "config.xml").write_text(case.example.config)
    ballots, _ = read_votes([export], InputOptions(label_config=config if with_config else None))
    judgement = judge(ballots, case.policy)
    assert [(each.name, each.kind) for each in judgement.questions] == [(case.question.name, case.question.kind)]
    if with_config:
        case.assert_same_verdicts(judgement)
    # Without the config, it is unknown which fields were shown and which answers nobody chose.
    ours, theirs = (each.tasks.dropna(subset="verdict") for each in (case.judgement, judgement))
    assert theirs["task"].tolist() == ours["task"].tolist()
    assert case.agree(ours["verdict"], theirs["verdict"]).all()


def test_feedback_sets_a_persons_own_answer_beside_the_right_one_and_shows_nobody_elses(case):
    names = {worker: f"person-{worker}" for worker in range(1, WORKERS + 1)}
    result, _ = build(dataclasses.replace(case.judgement, names=names))
    page = html.unescape(Feedback(result, "").page(2, Media()).decode())
    assert re.findall(r"<h3>Task (\d+)</h3>", page) == ["23"] and set(re.findall(r"person-\d", page)) == {"person-2"}
    said = case.kind.view.text(case.question, case.values[case.wrong(23)])
    assert said in page.partition("Your answer")[2].partition(">Consensus<")[0]


def test_practice_is_chosen_marked_and_shown_to_the_newcomer_and_sets_their_skill(case):
    expert, newcomer, first = 8, 9, UNANIMOUS[:10]
    votes = [*case.votes(), *((task, expert, case.results[case.truth(task)]) for task in first)]
    votes.append((12, newcomer, case.results[case.truth(12)]))
    ballots = collect_ballots(map(read_task, case.export(votes)), case.form)
    policy = case.policy.model_copy(update={"experts": (str(expert),)})

    def practised(wrong):
        given = [(task, newcomer, case.results[(case.wrong if task in wrong else case.truth)(task)]) for task in first]
        answers = collect_ballots(map(read_task, case.export(given)), case.form).answers
        return judge(dataclasses.replace(ballots, practice=PracticeBallots(tuple(first), answers, {})), policy)

    good, poor = practised(()), practised(first[:8])
    assert choose([good]) and set(choose([good])) <= set(first)
    assert [(each.right, each.finding) for each in (*good.practice.scores, *poor.practice.scores)] == [
        (10, "level"),
        (2, "behind"),
    ]
    page = Feedback(build(poor)[0], "").page(newcomer, Media()).decode()
    assert {*map(int, re.findall(r"<h3>Task (\d+)</h3>", page))} == {*first[:8]}
    better, worse = (each.workers.set_index("worker").loc[newcomer, "accuracy"] for each in (good, poor))
    assert better > worse


def after(case, earlier, votes):
    """A project with these votes, which starts from `earlier` as the record would hold it."""
    project = case.project(votes)
    earlier = msgspec.json.decode(msgspec.json.encode(earlier), type=dict[str, list[EarlierTask]])
    return Project(dataclasses.replace(project.ballots, earlier=earlier), project.policy)


def test_a_project_that_starts_from_another_sides_with_who_was_right_there_and_shows_none_of_its_tasks(case):
    """Worker 1 was wrong half the time. Here they dissent from worker 5 on a task, and then the other way round."""
    last_week = [
        (task, worker, case.results[case.wrong(task) if worker == 1 and task % 4 < 2 else case.truth(task)])
        for task, worker, _ in case.votes()
    ]
    earlier = case.judge(case.export(last_week)).to_hand_on
    votes = [(task, 5, case.results[case.truth(task)]) for task in (1, 2)]
    votes += [(task, 1, case.results[case.wrong(task)]) for task in (1, 2)]
    project, afresh = after(case, earlier, votes), case.judge(case.export(votes))
    found = judge(project.ballots, project.policy)

    for table, key in (("tasks", "task"), ("workers", "worker"), ("ranking", "item")):
        assert sorted(getattr(found, table)[key]) == sorted(getattr(afresh, table)[key])
    assert found.workers["votes"].tolist() == [2, 2] and found.spent == afresh.spent
    assert found.workers["worker"].tolist() == [5, 1]
    right, wrong = (case.values[[place(1), place(2)]] for place in (case.truth, case.wrong))
    to_right, to_wrong = (
        case.kind.distance(case.question, found.tasks["verdict"][:2], each) for each in (right, wrong)
    )
    assert (to_right <= to_wrong).all()  # numbers are averaged, until many votes show that weights help
    assert (to_right < to_wrong).all() or case.kind.name == "rating"
    full = project.fit()
    assert_alike(project.judge([1], full), full)
