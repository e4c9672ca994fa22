"""IoU beside a majority of pixels, how often confidences hold, and what large masks cost."""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import msgspec
import numpy as np
import pandas as pd
from PIL import Image, ImageDraw

import crowdjury
from benchmarks.command import run
from crowdjury.engines.regions import infer_regions
from crowdjury.engines.regions.geometry import Region, Shape, distance, partners
from crowdjury.engines.regions.polygons import POLYGON
from kit.crowds.outlines import SHAPES, large_task, outlined
from kit.crowds.regions import SCENARIOS, Crowd, f1
from kit.outlines import MASKS
from kit.output import Output

PUBLIC, CANVAS = "polygons/crowd_seg", (700, 700)
CROWDS = ("usual", "two votes", "over-marks the same decoys, three votes")
LEAST_IOU, MOST_MB, IMAGES = 0.86, 2000, 1000
HELD = {
    "Tasks: claimed, right": "{claimed:.0%}, {right:.0%}",
    "Sure": "{sure:.0%}",
    "Right when sure": "{sure_right:.0%}",
}


def pixels(answer: list[Region]) -> np.ndarray:
    image = Image.new("1", CANVAS)
    for region in answer:
        ImageDraw.Draw(image).polygon([*map(tuple, region["points"])], fill=1)
    return np.asarray(image) > 0


def iou(one: np.ndarray, other: np.ndarray) -> float:
    return np.count_nonzero(one & other) / np.count_nonzero(one | other)


def held(shape: Shape, tasks: pd.DataFrame, truth: dict[object, list[Region]]) -> dict[str, float]:
    """A task is right at an F1 of 0.9, as the engine's confidence means."""
    right = pd.Series({task: distance(shape, tasks.at[task, "answer"], each) <= 0.1 for task, each in truth.items()})
    sure = tasks["confidence"] >= 0.9
    claimed = tasks["confidence"].mean()
    return {"claimed": claimed, "right": right.mean(), "sure": sure.mean(), "sure_right": right[sure].mean()}


def public(data: Path | None, out: Output) -> None:
    if data is None or not (data / PUBLIC).is_dir():
        print(f"Skipping real outlines: --data needs {PUBLIC}. docs/benchmarks.md gives the source.")
        return
    votes, known = (pd.read_json(data / PUBLIC / name, lines=True) for name in ("votes.jsonl", "truth.jsonl"))
    truth, rows = dict(zip(known["task"], known["answer"], strict=True)), {}
    for count in (3, 2, 1):
        tasks, scores = crowdjury.infer_answers(cast := votes.groupby("task").head(count), "polygons").tasks, []
        for task, answers in cast.groupby("task")["answer"]:
            real, drawn = pixels(truth[task]), [*map(pixels, answers)]
            most = 2 * np.sum(drawn, axis=0, dtype=np.uint8) >= count
            one = np.mean([iou(each, real) for each in drawn])
            scores.append(
                {"ours": iou(pixels(tasks.at[task, "answer"]), real), "majority": iou(most, real), "one": one}
            )
        rows[count] = pd.DataFrame(scores).mean().to_dict() | held(POLYGON, tasks, truth)
    columns = {
        "Votes": "{index}",
        "IoU": "{ours:.3f}",
        "Half of the votes": "{majority:.3f}",
        "One person": "{one:.3f}",
    }
    out.publish("outlines-public", pd.DataFrame(rows).T, columns | HELD)
    if rows[3]["ours"] < LEAST_IOU:
        sys.exit(f"The IoU is under {LEAST_IOU}.")


def matched_iou(crowd: Crowd, answers: list[tuple[object, list[Region]]]) -> float:
    pairs = (
        crowd.shape.overlaps([answer[at]], [crowd.truth[task][to]])[0, 0]
        for task, answer in answers
        for at, to in partners(crowd.shape, answer, crowd.truth[task]).items()
    )
    return float(np.mean([*pairs]))


def simulated(_data: Path | None, out: Output) -> None:
    rows = {}
    for name in SHAPES:
        for habits in CROWDS:
            crowd = outlined(name, SCENARIOS[habits], seed=1)
            tasks, first = infer_regions(crowd.votes, crowd.shape).tasks, crowd.votes.groupby("task")["answer"].first()
            rows[f"{name}: {habits}"] = held(crowd.shape, tasks, crowd.truth) | {
                "F1": f1(crowd, tasks["answer"].to_dict()),
                "F1_one": f1(crowd, first.to_dict()),
                "IoU": matched_iou(crowd, [*tasks["answer"].items()]),
                "IoU_one": matched_iou(crowd, [*first.items()]),
            }
    columns = {"Crowd": "{index}", "F1": "{F1:.3f}, {F1_one:.3f}", "IoU": "{IoU:.3f}, {IoU_one:.3f}"}
    out.publish("outlines-simulated", pd.DataFrame(rows).T, columns | HELD)


def cost(*command: object) -> dict[str, float]:
    process = subprocess.Popen([sys.executable, *map(str, command)], stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise RuntimeError(f"{command} failed")
    return {
        "seconds": usage.ru_utime + usage.ru_stime,
        "MB": usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3),
    }


def large_masks(_data: Path | None, out: Output) -> None:
    with tempfile.TemporaryDirectory() as name:
        export, config, results = (Path(name, each) for each in ("export.json", "config.xml", "out"))
        config.write_text(MASKS)
        with export.open("wb") as file:
            for number in range(1, IMAGES + 1):
                file.write((b"," if number > 1 else b"[") + msgspec.json.encode(large_task(number)))
            file.write(b"]")
        rows = {
            "`crowdjury infer`": cost("-m", "crowdjury", "infer", export, "--label-config", config, "--out", results),
            "`json.load` alone": cost("-c", "import json, sys; json.load(open(sys.argv[1]))", export),
        }
        found, size = len(json.loads((results / "coco.json").read_text())["annotations"]), export.stat().st_size / 1e6
    columns = {"Run": "{index}", "Export, MB": "{size:.0f}", "CPU seconds": "{seconds:.0f}", "Peak MB": "{MB:,.0f}"}
    out.publish("outlines-large", pd.DataFrame(rows).T.assign(size=size), columns)
    if found != IMAGES or rows["`crowdjury infer`"]["MB"] > MOST_MB:
        sys.exit(f"coco.json has {found} masks of {IMAGES}, or the run took over {MOST_MB} MB.")


if __name__ == "__main__":
    run(public, simulated, large_masks)
