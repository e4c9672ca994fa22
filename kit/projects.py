"""Simulated projects of every kind, judged and saved as the live job does it. The dashboard's tests use them too."""

import base64
import colorsys
import io
import json
import time
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime, timedelta
from functools import cache
from typing import Any

import msgspec
import numpy as np
from PIL import Image, ImageDraw
from redis import Redis

from crowdjury.judge.ballots import collect_ballots
from crowdjury.judge.pipeline import judge
from crowdjury.labelstudio.config import parse_config
from crowdjury.labelstudio.record import Record
from crowdjury.live.stored import results
from crowdjury.live.stored.state import State
from crowdjury.live.stored.store import Store
from crowdjury.model.judgement import Judgement
from crowdjury.model.policy import make_policy
from crowdjury.model.tasks import Annotation, Id, Item, Task
from kit.crowds import evaluations

CLASSES = ("Positive", "Neutral", "Negative")
LABEL_CONFIG = f"""<View><Text name="text" value="$text"/><Choices name="sentiment" toName="text">
{"".join(f'<Choice value="{name}"/>' for name in CLASSES)}</Choices></View>"""
IMAGE_CONFIG = """<View><Image name="a" value="$image_a"/><Image name="b" value="$image_b"/>
<Pairwise name="larger" toName="a,b"/></View>"""
ANSWER_CONFIG = """<View><Text name="prompt" value="$prompt"/><Text name="a" value="$answer1"/>
<Text name="b" value="$answer2"/><Pairwise name="better" toName="a,b"/></View>"""
_OF_A_SIDE = """<Rating name="stars{0}" toName="{1}"/>
<Choices name="faults{0}" toName="{1}" choice="multiple"><Choice value="Too long"/><Choice value="None"/></Choices>"""
EVALUATION_CONFIG = ANSWER_CONFIG.replace(
    "</View>", f'{_OF_A_SIDE.format(1, "a")}{_OF_A_SIDE.format(2, "b")}<TextArea name="why" toName="prompt"/></View>'
)

# Three annotators have a fault, for the flags to find.
GUESSER, ONE_ANSWER, SKIPPER = 3, 5, 7
FIRST_DAY, DAILY = datetime(2026, 3, 2, 9, tzinfo=UTC), 8  # a Monday, and an annotator's annotations on a working day


def item(control: str, tag: str, answer: str) -> Item:
    return Item(control, tag, json.dumps({"selected": answer} if tag == "pairwise" else {"choices": [answer]}))


@dataclass(frozen=True)
class Project:
    title: str
    config: str
    tasks: list[Task]
    names: dict[Id, str]
    policy: dict[str, Any] = field(default_factory=dict)

    def judge(self) -> Judgement:
        ballots = replace(collect_ballots(self.tasks, parse_config(self.config)), names=self.names)
        return judge(ballots, make_policy(self.policy))

    def publish(self, redis: Redis, number: int, judgement: Judgement | None = None, **state: Any) -> Store:
        store = Store(redis, number)
        usual = {"synced_at": time.time(), "blind": True, "fixed_overlap": 5, "record": Record(connected=True)}
        given = usual | state | {"title": self.title}
        parts = {"health": given, "project": given}  # each part takes the fields that are its own
        store.save(msgspec.convert(parts, State), self.tasks)
        results.save(store, judgement or self.judge())
        return store


class Crowd:
    """Annotators of mixed skill, who vote on a task until one answer leads by three."""

    def __init__(self, size: int, seed: int) -> None:
        self.random = np.random.default_rng(seed)
        self.skill = self.random.uniform(0.7, 1.5, size + 1)
        self.names: dict[Id, str] = {worker: f"annotator-{worker:02}" for worker in range(1, size + 1)}
        self.annotations = 0

    def task(self, number: int, data: dict[str, Any], control: str, options: tuple[str, ...], ease: float) -> Task:
        """The first option is the true one, and `ease` the log-odds that an average annotator finds it."""
        kind = "pairwise" if "left" in options else "choices"
        reached = 7 if self.random.random() < 0.88 else self.random.integers(0, 4)
        annotations, tally = [], dict.fromkeys(options, 0)
        for worker in (self.random.choice(len(self.names), reached, replace=False) + 1).tolist():
            self.annotations += 1
            if self.random.random() < (0.45 if worker == SKIPPER else 0.01):
                annotations.append(Annotation(self.annotations, worker, self._now(), (), skipped=True))
                continue
            value = self._vote(worker, options, ease)
            seconds = self.random.lognormal(0.3 if worker == GUESSER else 2.3, 0.4)
            answers = (item(control, kind, value),)
            annotations.append(Annotation(self.annotations, worker, self._now(), answers, seconds=seconds))
            tally[value] += 1
            if 2 * max(tally.values()) - sum(tally.values()) >= 3:
                break
        return Task(number, data, tuple(annotations))

    def _now(self) -> str:
        worked, part = divmod(self.annotations / (DAILY * len(self.names)), 1)
        return f"{FIRST_DAY + timedelta(days=worked + worked // 5 * 2, hours=8 * part):%Y-%m-%dT%H:%M:%S.%fZ}"

    def _vote(self, worker: int, options: tuple[str, ...], ease: float) -> str:
        if worker == ONE_ANSWER and self.random.random() < 0.8:
            return min(options)
        if worker == GUESSER:
            return options[self.random.integers(len(options))]
        is_right = self.random.logistic() < self.skill[worker] * ease
        return options[0 if is_right else self.random.integers(1, len(options))]


def labels(tasks: int = 300, annotators: int = 12, seed: int = 0) -> Project:
    crowd = Crowd(annotators, seed)

    def task(number: int) -> Task:
        truth, hard = crowd.random.choice(3, p=[0.5, 0.2, 0.3]), crowd.random.random() < 0.25
        text = f"Simulated review {number}, {'faintly' if hard else 'plainly'} {CLASSES[truth].lower()} in its tone."
        return crowd.task(number, {"text": text}, "sentiment", CLASSES[truth:] + CLASSES[:truth], 0.3 if hard else 2.6)

    return Project("Review sentiment (simulated)", LABEL_CONFIG, [*map(task, range(1, tasks + 1))], crowd.names)


def ranking(tasks: int = 300, annotators: int = 12, seed: int = 0, items: int = 30, groups: int = 1) -> Project:
    crowd = Crowd(annotators, seed)
    size = crowd.random.uniform(0, 1, items)

    def task(number: int) -> Task:
        left, right = (crowd.random.choice(items // groups, 2, replace=False) * groups + number % groups).tolist()
        data = {"image_a": _disc(round(size[left], 2)), "image_b": _disc(round(size[right], 2))}
        data |= {"name_a": f"disc-{left:02}", "name_b": f"disc-{right:02}", "set": f"Set {number % groups + 1}"}
        return _comparison(crowd, number, data, "larger", 6 * (size[left] - size[right]))

    own = {"left_item": "name_a", "right_item": "name_b"} | ({"group": "set"} if groups > 1 else {})
    every = [*map(task, range(1, tasks + 1))]
    return Project("Disc sizes (simulated)", IMAGE_CONFIG, every, crowd.names, {"questions": {"larger": own}})


def preferences(tasks: int = 300, annotators: int = 12, seed: int = 0) -> Project:
    crowd = Crowd(annotators, seed)
    strength = np.linspace(1.5, -1.5, 6)

    def task(number: int) -> Task:
        models = crowd.random.choice(len(strength), 2, replace=False)
        data = {"prompt": f"Simulated prompt {number}: explain the result to a newcomer."}
        for side, model in enumerate(models, 1):
            data[f"model{side}"] = f"model-{'abcdef'[model]}"
            data[f"answer{side}"] = f"Simulated answer {side} to prompt {number}. " + "It goes on for a while. " * 6
        margin = strength[models[0]] - strength[models[1]] + crowd.random.normal(0, 2)
        return _comparison(crowd, number, data, "better", margin)

    return Project("Answer preferences (simulated)", ANSWER_CONFIG, [*map(task, range(1, tasks + 1))], crowd.names)


def leaderboard(tasks: int = 300, annotators: int = 12, seed: int = 0) -> Project:
    policy = {"questions": {"better": {"left_item": "model1", "right_item": "model2"}}}
    return replace(preferences(tasks, annotators, seed), title="Model arena (simulated)", policy=policy)


def evaluation(tasks: int = 240, seed: int = 0) -> Project:
    """The crowd likes long answers, which model-c writes. model-d is the best at code, and the worst at all else."""
    rng, names = np.random.default_rng(seed), [f"model-{letter}" for letter in "abcd"]
    made = evaluations.world(rng, [2, 1, 0.5, -3], wordy=2, pull=3)
    made.quality[:15, 3] += 9
    every = []
    for number, shown in enumerate(made.every_task(rng)[:tasks], 1):
        prompt, *models = shown.tolist()
        data = {"prompt": f"Simulated prompt {prompt}", "category": "code" if prompt < 15 else "prose"}
        side = "left" if made.vote(rng, shown[None])[0] else "right"
        items = [
            item("better", "pairwise", side),
            Item("why", "textarea", json.dumps({"text": [f"{side} is clearer"]})),
        ]
        for place, model in enumerate(models, 1):
            text, quality = f"Simulated answer {prompt}.{model}", made.quality[prompt, model]
            data |= {f"model{place}": names[model], f"answer{place}": text.ljust(int(made.length[prompt, model]), ".")}
            items.append(Item(f"stars{place}", "rating", json.dumps({"rating": int(np.clip(3 + quality / 2, 1, 5))})))
            items += [item(f"faults{place}", "choices", "Too long" if made.length[prompt, model] > 700 else "None")]
        stamp = f"{FIRST_DAY + timedelta(minutes=number):%Y-%m-%dT%H:%M:%S.%fZ}"
        every.append(Task(number, data, (Annotation(number, 1 + number % 5, stamp, tuple(items)),)))
    policy = {"questions": {"better": {"left_item": "model1", "right_item": "model2"}}}
    people = {worker: f"annotator-{worker:02}" for worker in range(1, 6)}
    return Project("Model evaluation (simulated)", EVALUATION_CONFIG, every, people, policy)


KINDS: dict[str, Callable[..., Project]] = {kind.__name__: kind for kind in (labels, ranking, preferences, leaderboard)}


def _comparison(crowd: Crowd, number: int, data: dict[str, Any], control: str, margin: float) -> Task:
    return crowd.task(number, data, control, ("left", "right") if margin > 0 else ("right", "left"), abs(margin))


@cache
def _disc(size: float) -> str:
    image, radius = Image.new("P", (96, 96), (240, 240, 236)), 12 + 32 * size
    red, green, blue = (round(255 * part) for part in colorsys.hsv_to_rgb(size * 37 % 1, 0.5, 0.75))
    ImageDraw.Draw(image).ellipse([48 - radius, 48 - radius, 48 + radius, 48 + radius], (red, green, blue))
    image.save(png := io.BytesIO(), "PNG")
    return f"data:image/png;base64,{base64.b64encode(png.getvalue()).decode()}"
