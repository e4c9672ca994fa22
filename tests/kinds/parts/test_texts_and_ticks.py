"""A text, or several choices, for each region or item."""

import json

import pandas as pd
import pytest

from crowdjury import infer_answers, kinds
from crowdjury.exporters.exports import export_all
from crowdjury.labelstudio.config import parse_config
from crowdjury.labelstudio.tasks import read_task
from crowdjury.model.ballots import ACCEPTED
from crowdjury.report.offline import render_report
from kit import outlines, quotes, regions
from kit.builders import annotation, judged
from kit.per_part import GALLERY, MARKS, WORDS, Typed, about, about_item, asking, gallery_data, ocr_box
from kit.regions import BOXES, box, image_data, split_box
from kit.studio import stock_config
from tests.kinds.parts.test_parts import PLACES, own, prediction, said
from tests.kinds.test_contract import pages

TICKED_ITEMS = asking(GALLERY, MARKS, "image", "perItem")
_LABELLED = regions.KEYPOINTS.replace('"points"', '"label"')
# As in PLACES, for parts 0 and 1.
EVERY_PLACE = PLACES | {
    "polygons": (outlines.POLYGONS, "image", image_data, lambda at, n: outlines.polygon(outlines.square(40 * at + n))),
    "a box or a polygon": (
        outlines.BOTH_TOOLS,
        "image",
        image_data,
        lambda at, n: outlines.split_polygon(outlines.square(40 * at)) if at + n > 1 else split_box(40 * at, "cat"),
    ),
    "masks": (
        outlines.MASKS,
        "image",
        image_data,
        lambda at, n: outlines.mask(outlines.painted((100 * at + n, 10, 100 * at + 60, 90)), ("cat", "dog")[at]),
    ),
    "keypoints": (
        _LABELLED,
        "image",
        image_data,
        lambda at, n: [regions.point(10 + 40 * at + n / 4, 20, "nose") | {"from_name": "label"}],
    ),
    "pages": (regions.PAGES, "image", regions.pages_data, lambda at, n: [regions.box_on(at, 5 + n, "cat")]),
    "dates": (
        regions.DATED_SERIES,
        "ts",
        regions.series_data,
        lambda at, n: [regions.stretch(regions.day(40 * at + n), regions.day(40 * at + 20), "Run")],
    ),
    "frames": (
        regions.FRAMES,
        "video",
        regions.video_data,
        lambda at, n: [regions.frames(40 * at + n + 1, 40 * at + 20, "Run")],
    ),
    "html": (quotes.HTML, "page", quotes.page_data, lambda at, n: [(quotes.LOVELACE, quotes.PARIS)[at]]),
    "dialogue": (quotes.DIALOGUE, "talk", quotes.talk_data, lambda at, n: [(quotes.HELLO_ADA, quotes.TO_PARIS)[at]]),
}


def export(data, given, usual):
    """Task 0 has the `given` results, and on twelve more three people agree on the `usual` one."""
    rows = enumerate([given, *([usual(n)] * 3 for n in range(1, 13))])
    return [
        {"id": n, "data": data(n), "annotations": [annotation(*each) for each in enumerate(own, 1)]} for n, own in rows
    ]


def project(config, *arguments):
    return judged([*map(read_task, export(*arguments))], config)


def first_parts(judgement):
    return json.loads(export_all(judgement)["parts.jsonl"].splitlines()[0])["parts"]


@pytest.mark.parametrize("place", EVERY_PLACE)
def test_each_part_s_words_are_voted_on_written_on_its_region_and_exported(place):
    form, target, data, mark = EVERY_PLACE[place]

    def typed(worker, *texts):
        made = (
            about(mark(at, worker), Typed(text)) if mark else about_item(at, Typed(text))
            for at, text in enumerate(texts)
        )
        return [item for items in made for item in items]

    config = asking(form, WORDS, target, "perRegion" if mark else "perItem")
    slips = ("Total dew on 12 May", "Total due on 17 May", "Total due on 12 Nay")
    given = [typed(worker, text, "$5") for worker, text in enumerate(slips)]
    judgement = project(config, data, given, lambda n: typed(1, f"Invoice number {n}", "Paid in full"))
    assert sorted(part["answer"] for part in first_parts(judgement)) == ["$5", "Total due on 12 May"]
    assert json.loads(export_all(judgement)["manifest.json"])["short_classes"]["parts.jsonl"] == []
    page = next(text for text in pages(render_report(judgement, "")).values() if text.startswith("Task 0"))
    assert all(text in page for text in slips)

    wanted = prediction(judgement, 0)
    texts = [item for item in wanted.result if item["from_name"] == "about" and item["value"]["text"]]
    assert sorted(item["value"]["text"] for item in texts) == [["$5"], ["Total due on 12 May"]]
    if mark:
        assert [item["id"] for item in texts] == [item["id"] for item in wanted.result if item["from_name"] == "label"]
    copy = annotation(1, [item | {"origin": "prediction"} for item in wanted.result], parent_prediction=7)
    task = {"id": 0, "data": data(0), "annotations": [copy], "predictions": [wanted.body() | {"id": 7}]}
    assert judged([read_task(task)], config).set_aside == {ACCEPTED: len(judgement.questions)}


def test_boxes_and_polygons_with_labels_of_their_own_share_one_text_box():
    tool = '<PolygonLabels name="outline" toName="image"><Label value="cat"/></PolygonLabels></View>'
    config = asking(BOXES.replace("</View>", tool), WORDS, "image")
    outline = [item | {"from_name": "outline"} for item in outlines.polygon(outlines.square(50))]
    result = about(box(5, "dog"), Typed("Rex")) + about(outline, Typed("Tom"))
    judgement = project(config, image_data, [result] * 3, lambda n: result)
    assert {part["label"]: part["answer"] for part in first_parts(judgement)} == {"dog": "Rex", "cat": "Tom"}
    assert sum(item["from_name"] == "about" and "id" in item for item in prediction(judgement, 0).result) == 2


@pytest.mark.slow  # it reads the installed Label Studio
def test_in_the_ocr_template_a_text_on_a_region_without_a_label_is_kept():
    result = [item for item in ocr_box(5, "Text", "Total 12") if item["from_name"] != "label"]
    judgement = project(
        stock_config("optical-character-recognition"), lambda n: {"ocr": f"{n}.png"}, [result] * 3, lambda n: result
    )
    assert [(part["label"], part["answer"]) for part in first_parts(judgement)] == [("", "Total 12")]
    assert ["Total 12"] in [item["value"].get("text") for item in prediction(judgement, 0).result]


def test_a_finished_ocr_project_names_the_file_that_has_its_texts():
    result = ocr_box(5, "Text", "Total 12")
    made = [read_task({"id": 1, "data": {"ocr": "1.png"}, "annotations": [annotation(1, result)]})]
    judgement = judged(made, stock_config("optical-character-recognition"), {"experts": [1]})
    assert "Use coco.json and parts.jsonl" in render_report(judgement, "")


def test_the_doubtful_words_of_all_regions_are_named_for_the_review():
    def sign(*texts):
        return [item for at, text in enumerate(texts) for item in about(box(40 * at, "cat"), Typed(text))]

    given = [sign("Open on Monday", "Call Mary"), sign("Open on Sunday", "Call Marie")]
    judgement = project(asking(BOXES, WORDS, "image"), image_data, given, lambda n: sign(f"Room {n}"))
    named = own(judgement).at[0, "doubtful_words"]
    assert [{*each.split(" / ")} for each in named] == [{"Monday", "Sunday"}, {"Mary", "Marie"}]
    assert kinds.of(judgement.questions[0]).codec.meta_columns == ("doubtful_words",)


def test_a_comment_on_each_region_stays_a_note():
    form = parse_config(asking(BOXES, WORDS.replace("about", "comment"), "image"))
    assert [each.name for each in form.questions] == ["label"]


def test_a_region_has_the_options_that_most_ticked_and_one_with_no_tick_has_none():
    def pets(*ticks):
        return about(box(5, "cat"), list(ticks)) + box(50, "dog")

    given = [pets("lying"), pets("lying", "sitting"), pets("lying"), pets("lying"), pets()]
    judgement = project(asking(BOXES, MARKS, "image"), image_data, given, lambda n: pets(("lying", "sitting")[n % 2]))
    assert [(part["label"], part["answer"]) for part in first_parts(judgement)] == [("cat", ["lying"]), ("dog", [])]


def test_whoever_ticks_nothing_on_an_item_outvotes_a_stray_tick():
    def usual(number):
        return about_item(number % 3, ["sitting"])

    given = [about_item(0, ["lying"]) + about_item(2, ["sitting"]), *[about_item(0, ["lying"])] * 3]
    judgement = project(TICKED_ITEMS, gallery_data, given, usual)
    assert said(own(judgement).at[0, "verdict"]) == ['["lying"]']
    assert [part["answer"] for part in first_parts(judgement)] == [["lying"], [], []]
    agreed = project(TICKED_ITEMS, gallery_data, given[1:2] * 4, usual)
    assert own(judgement).at[0, "confidence"] < own(agreed).at[0, "confidence"]

    blank = own(project(TICKED_ITEMS, gallery_data, [[]] * 3, usual)).loc[0]
    assert (blank["verdict"], blank["votes"]) == ("[]", 3)


@pytest.mark.parametrize(
    ("kind", "answer"), [("label", "a"), ("rating", 4), ("multilabel", ["a", "b"]), ("text", "[1]")]
)
@pytest.mark.parametrize(("per", "place"), [("items", {"item_index": 2}), ("segments", {"start": 1.5, "end": 2})])
def test_from_python_each_place_s_label_is_the_answer_about_it(kind, answer, per, place):
    votes = pd.DataFrame({"task": 1, "worker": [1, 2], "answer": [[place | {"label": answer}]] * 2})
    assert infer_answers(votes, kind, per=per).tasks.at[1, "answer"] == [place | {"label": answer}]


def test_from_python_an_unknown_kind_of_part_is_refused_with_those_that_there_are():
    with pytest.raises(ValueError, match=r"unknown per 'box': choose from items, .*boxes"):
        infer_answers(pd.DataFrame(), "text", per="box")
