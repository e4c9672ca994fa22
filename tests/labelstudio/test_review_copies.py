"""Which copies in a review open on our verdict, and which stay blank."""

import pytest

from crowdjury.engines.review.draws import Draw, encode
from crowdjury.judge.ballots import collect_ballots
from crowdjury.labelstudio.config import parse_config
from crowdjury.labelstudio.copies import STREAM, TO_CORRECT, CopyProject
from crowdjury.labelstudio.predictions import Verdict, new_prediction
from crowdjury.labelstudio.review_copies import add_draws, chosen_code
from crowdjury.labelstudio.tasks import read_task
from kit.forms import BINARY
from kit.regions import SPANS, text_data

PICK, RANDOM = (encode(Draw(1, 0, 10, 0, chance)) for chance in (0, 0.1))
ADA = '[{"start":2,"end":14,"label":"PER","text":"Ada Lovelace"}]'


class OneTask:
    """Stands in for the client, and keeps the copy that it is given."""

    def __init__(self, result):
        self.result = result

    def shown_data(self, project, tasks):
        return dict.fromkeys(tasks, text_data(0))

    def our_results(self, project, tasks):
        return dict.fromkeys(tasks, self.result)

    def import_tasks(self, project, tasks):
        (self.copy,) = tasks
        return [100]

    def call(self, method, path, task):
        return self.copy["predictions"]


def copied(draw, status="needs_expert", config=SPANS, answer=ADA, review_config=None, **hidden):
    (question,) = parse_config(config).questions
    client = OneTask(new_prediction([Verdict(question, answer, 0.6, status, False, 3)], status, **hidden).result)
    assert add_draws(client, 7, CopyProject({"id": 8, "label_config": review_config or config}, []), [(1, draw)])
    return client.copy


@pytest.mark.parametrize("draw", [PICK, chosen_code(1)])
def test_a_doubtful_task_opens_on_our_verdict_and_an_unchanged_answer_counts(draw):
    (prediction,) = copied(draw)["predictions"]
    submitted = {"result": [item | {"origin": "prediction"} for item in prediction["result"]], "parent_prediction": 5}
    task = read_task({"id": 1, "annotations": [submitted], "predictions": [prediction | {"id": 5}]})
    assert collect_ballots([task], parse_config(SPANS)).answers[["answer", "reason"]].values.tolist() == [[ADA, ""]]


@pytest.mark.parametrize(
    "case",
    [
        {"draw": RANDOM},
        {"draw": PICK, "status": "settled"},
        {"draw": PICK, "withhold": True},
        {"draw": PICK, "config": BINARY, "answer": "Yes"},
        {"draw": PICK, "review_config": SPANS.replace('name="label"', 'name="renamed"')},
    ],
    ids=["a random draw", "settled", "withheld", "no regions", "another control"],
)
def test_any_other_copy_is_blank(case):
    assert "predictions" not in copied(**case)


@pytest.mark.parametrize(
    ("config", "version", "wrong"),
    [
        (SPANS, TO_CORRECT, {}),
        (SPANS, "", {}),
        (SPANS, "gpt", {"model_version": ""}),
        (BINARY, "gpt", {"show_collab_predictions": False}),
    ],
)
def test_no_other_model_may_fill_a_copy_in(config, version, wrong):
    details = STREAM | {"label_config": config, "show_collab_predictions": True, "model_version": version}
    assert CopyProject(details, []).wrong_settings() == wrong


@pytest.mark.parametrize(
    ("old", "new", "harmless"),
    [
        ("<Choices ", '<Choices showInline="true" ', True),
        ('<Choice value="Yes"', '<Choice hotkey="y" hint="Agree" value="Yes"', True),
        ("</View>", '<Header value="Take care"/><Text name="more" value="$more"/></View>', True),
        ("<Choices ", '<Choices choice="multiple" ', False),
        ('value="Yes"', 'value="Aye"', False),
        ("$text", "$other", False),
    ],
)
def test_a_review_keeps_changes_to_its_look_but_not_to_its_questions(old, new, harmless):
    assert old in BINARY
    review = CopyProject({"label_config": BINARY.replace(old, new)}, [])
    assert review.asks_the_same({"label_config": BINARY}) == harmless
