"""The regions on images as one COCO data set, in pixels."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping
from typing import Any

from msgspec import json

from crowdjury import kinds
from crowdjury.engines.regions.geometry import SIZE, Region
from crowdjury.kinds.media import StoredFile, file_name, stored_file
from crowdjury.kinds.regions.image import PAGE, ImageCodec, size_of
from crowdjury.kinds.training import ExportOptions, Selection, TrainingFile, never_asked, not_asked, select
from crowdjury.model.fields import field_value
from crowdjury.model.judgement import Judgement
from crowdjury.model.questions import Question
from crowdjury.model.statuses import SETTLED
from crowdjury.model.tasks import Id
from crowdjury.sheets.sheet import listing

# Why a verdict is not in the file. These words are in the manifest.
NO_IMAGE = "its image is unknown"
NO_SIZE = "its image's size is unknown"
OUTSIDE = "a box lies outside its image"
INCOMPLETE = "another question's boxes on its image are left out"
NO_QUESTION = "no question marks regions on an image"

Row = dict[Any, Any]  # of `judgement.tasks`, with its `index`
Picture = tuple[Id, str | None]  # a task, and the field that has its image or its list of pages


def dataset(judgement: Judgement, options: ExportOptions, names: Collection[str]) -> Selection:
    """An image comes once, with the boxes of every question or not at all: a trainer takes the rest for background."""
    codecs = codecs_of(judgement)
    questions = {question.name: question for question in judgement.questions if question.name in names}
    tasks, left_out = select(judgement, questions, options)
    chosen: dict[Picture, list[Row]] = defaultdict(list)
    for row in tasks.reset_index().to_dict("records"):
        chosen[_picture(questions, row["task"], row["question"])].append(row)
    incomplete = {_picture(questions, *each) for each in _missing(judgement, questions, tasks.index)}
    sizes, categories = _sizes(judgement, questions), categories_of(judgement, questions)

    images: list[dict[str, Any]] = []
    boxes: list[dict[str, Any]] = []
    kept: list[int] = []
    lacking: list[Id] = []  # tasks that are in the file without some empty page
    refused: dict[str, list[Id]] = defaultdict(list)
    for (task, field), rows in chosen.items():
        shown = field_value(judgement.data[task], field) if field else None
        pages: list[Any] = shown if isinstance(shown, list) else [shown]
        drawn = [(row, *each) for row in rows for each in _boxes(row)]
        if (task, field) in incomplete:
            refused[INCOMPLETE].append(task)
        elif not all(isinstance(address, str) and address for address in pages or [None]) or any(
            box.get(PAGE, 0) >= len(pages) for _, box, _ in drawn
        ):
            refused[NO_IMAGE].append(task)
        elif any(codecs[row["question"]].is_outside(box) for row, box, _ in drawn):  # it came without its image's size
            refused[OUTSIDE].append(task)
        else:
            known = {
                page: size
                for page, address in enumerate(pages)
                if (size := sizes.get((task, field, page)) or options.media.size(address))
            }
            if not known or any(box.get(PAGE, 0) not in known for _, box, _ in drawn):
                refused[NO_SIZE].append(task)
                continue
            lacking += [task] if len(known) < len(pages) else []
            kept += [row["index"] for row in rows]
            for page, size in known.items():
                number = {PAGE: page} if isinstance(shown, list) else {}
                images.append({"id": len(images) + 1} | _image(pages[page], size, rows) | number)
                for row, box, confidence in (each for each in drawn if each[1].get(PAGE, 0) == page):
                    ids = {"id": len(boxes) + 1, "image_id": len(images), "category_id": categories[str(box["label"])]}
                    place = codecs[row["question"]].in_coco(box, size)
                    boxes.append(ids | place | {"iscrowd": 0, "confidence": confidence, "question": row["question"]})
    _outline_all(boxes)
    folder_note = _name_files(images)
    document = {
        "info": {"description": "Consensus boxes from crowdjury"},
        "images": images,
        "annotations": boxes,
        "categories": [{"id": number, "name": label or "object"} for label, number in categories.items()],
    }
    left_out += Counter({why: len(named) for why, named in refused.items()})
    notes = (*_notes(refused | {NO_SIZE: refused[NO_SIZE] + lacking}), *folder_note)
    return Selection(images, left_out, tasks.loc[kept].index, notes, document=document)


def codecs_of(judgement: Judgement) -> dict[str, ImageCodec]:
    """Of the questions that mark regions on an image."""
    codecs = {question.name: kinds.of(question).codec for question in judgement.questions}
    return {name: codec for name, codec in codecs.items() if isinstance(codec, ImageCodec)}


def _areas(judgement: Judgement) -> list[str]:
    return [name for name, codec in codecs_of(judgement).items() if codec.has_area]


FILES = {
    "coco.json": TrainingFile(
        lambda judgement: None if _areas(judgement) else NO_QUESTION,
        lambda judgement, options: dataset(judgement, options, _areas(judgement)),
    )
}


def _picture(questions: Mapping[str, Question], task: Id, question: str) -> Picture:
    return task, target.field if (target := questions[question].target) else None


def _missing(judgement: Judgement, questions: Mapping[str, Question], chosen: Any) -> list[list[Any]]:
    """The tasks and questions that may have boxes which are not chosen. Nobody answers a follow-up that has none."""
    tasks = judgement.tasks
    follow_up = tasks["question"].isin([name for name, question in questions.items() if question.conditional])
    empty = not_asked(judgement) | never_asked(judgement) | (follow_up & tasks["verdict"].isna())
    missing = tasks["question"].isin(questions) & ~tasks.index.isin(chosen) & ~empty
    return tasks.loc[missing, ["task", "question"]].to_numpy().tolist()


def _sizes(judgement: Judgement, questions: Mapping[str, Question]) -> dict[tuple[Any, ...], tuple[int, int]]:
    """By picture and page, the size that most answers give, even if set aside. The editor gives one only with a box."""
    answers = judgement.answers[judgement.answers["question"].isin(questions)]
    given: dict[tuple[Any, ...], Counter[tuple[int, int]]] = defaultdict(Counter)
    for task, question, answer in answers[["task", "question", "answer"]].to_numpy():
        if SIZE[0] in answer:
            for page, size in {(box.get(PAGE, 0), size) for box in json.decode(answer) if (size := size_of(box))}:
                given[*_picture(questions, task, question), page][size] += 1
    return {picture: max(sorted(counts), key=counts.__getitem__) for picture, counts in given.items() if counts}


def categories_of(judgement: Judgement, questions: Mapping[str, Question]) -> dict[str, int]:
    """From all the verdicts, so that a category's id does not depend on which tasks are settled."""
    seen = judgement.tasks.loc[judgement.tasks["question"].isin(questions), "verdict"].dropna()
    unasked = set(judgement.tasks.loc[never_asked(judgement), "question"])
    labels = [label for name, question in questions.items() if name not in unasked for label in question.choices]
    labels += sorted({str(box["label"]) for verdict in seen for box in json.decode(verdict)})
    return {label: number for number, label in enumerate(dict.fromkeys(labels), 1)}


def _boxes(row: Row) -> Iterator[tuple[Region, float]]:
    return zip(json.decode(row["verdict"]), row["region_confidence"], strict=True)


def _image(address: str, size: tuple[int, int], rows: list[Row]) -> dict[str, Any]:
    """Of several questions, the weakest speaks for the image."""
    return {
        "file_name": file_name(address),
        **({} if address.startswith("data:") else {"coco_url": address}),
        "width": size[0],
        "height": size[1],
        "task": rows[0]["task"],
        "question": ", ".join(row["question"] for row in rows),
        "confidence": min(row["confidence"] for row in rows),
        "weight": min(row["weight"] for row in rows),
        "votes": min(row["votes"] for row in rows),
        "status": next((row["status"] for row in rows if row["status"] != SETTLED), SETTLED),
        "expert_checked": all(row["gold"] for row in rows),
    }


def _outline_all(boxes: list[dict[str, Any]]) -> None:
    """A trainer that reads `segmentation` needs it of every annotation. That of an upright box is its corners."""
    if any("segmentation" in box for box in boxes):
        for box in (each for each in boxes if "bbox" in each):
            left, top, width, height = box["bbox"]
            right, bottom = round(left + width, 2), round(top + height, 2)
            box.setdefault("segmentation", [[left, top, right, top, right, bottom, left, bottom]])


def _name_files(images: list[dict[str, Any]]) -> list[str]:
    """Put the project's folder before the names of uploads, if there are several. Returns where the files are."""
    stored: list[tuple[dict[str, Any], StoredFile]] = [
        (image, file) for image in images if (file := stored_file(image.get("coco_url", "")))
    ]
    projects = sorted({file.project for _, file in stored} - {""})
    for image, file in stored if len(projects) > 1 else ():
        image["file_name"] = f"{file.project}/{file.path}".lstrip("/")
    folder = "media/upload" if len(projects) != 1 else f"media/upload/{projects[0]}"
    return [f"The uploaded images of coco.json are in {folder}, under Label Studio's data folder."] if projects else []


def _notes(refused: Mapping[str, list[Id]]) -> Iterator[str]:
    if NO_IMAGE in refused:
        yield f"coco.json lacks tasks whose image is unknown: {listing(refused[NO_IMAGE], 5)}. Pass --label-config."
    if OUTSIDE in refused:
        yield f"coco.json lacks tasks with a box outside its image: {listing(refused[OUTSIDE], 5)}."
    if refused[NO_SIZE]:
        yield (
            f"coco.json lacks images whose size no box gives: those of tasks {listing(refused[NO_SIZE], 5)}. "
            "`crowdjury export` measures the images that Label Studio holds. For others, pass --media FOLDER."
        )
