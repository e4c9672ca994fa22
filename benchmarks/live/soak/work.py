"""The soak's simulated project: a form of five kinds, what is true of each task, and how people answer."""

import random
from collections.abc import Sequence
from typing import Any

from kit.crowd import Result
from kit.regions import ADA, LONDON, PARIS, TEXT
from kit.studio import choice, side

TOPICS, PARTS, ITEMS = ("news", "sport", "travel"), ("wing", "beak", "tail"), 40
CONFIG = f"""<View><Text name="text" value="$text"/><Text name="a" value="$a"/><Text name="b" value="$b"/>
<Choices name="topic" toName="text">{"".join(f'<Choice value="{each}"/>' for each in TOPICS)}</Choices>
<Choices name="parts" toName="text" choice="multiple">{"".join(f'<Choice value="{each}"/>' for each in PARTS)}</Choices>
<Rating name="stars" toName="text" maxRating="5"/><Pairwise name="better" toName="a,b"/>
<Labels name="label" toName="text"><Label value="PER"/><Label value="LOC"/></Labels></View>"""
SKILLS = (0.98, 0.97, 0.97, 0.96, 0.95, 0.94, 0.92, 0.8)
MODEL_SKILL = 0.9


def answer(number: int, who: object, skill: float) -> Result:
    """Each question is answered rightly with the chance `skill`, and otherwise at random."""
    truth, chance = _answer(random.Random(number)), random.Random(f"{who} {number}")
    left, right = _pair(number)
    truth["better"] = side("better", "left" if left < right else "right")
    guess = _answer(chance)
    return [item for name in truth for item in (truth if chance.random() < skill else guess)[name]]


def task(number: int, voters: Sequence[int] = ()) -> dict[str, Any]:
    """With a model's prediction, and with three votes if the team's ids are given."""
    left, right = _pair(number)
    chosen = random.Random(number).sample(range(len(voters)), 3) if voters else []
    return {
        "data": {"text": f"{TEXT} in {number}", "a": f"item {left}", "b": f"item {right}", "number": number},
        "predictions": [{"model_version": "simulated", "score": 0.9, "result": answer(number, "model", MODEL_SKILL)}],
        "annotations": [
            {"completed_by": voters[who], "result": answer(number, who, SKILLS[who]), "ground_truth": False}
            for who in chosen
        ],
    }


def _pair(number: int) -> list[int]:
    """Pairs recur, so some tasks share a verdict."""
    return random.Random(f"pair {number}").sample(range(ITEMS), 2)


def _answer(chance: random.Random) -> dict[str, Result]:
    def item(name: str, tag: str, value: object) -> Result:
        return [{"from_name": name, "to_name": "text", "type": tag, "value": {tag: value}}]

    return {
        "topic": choice("topic", "text", chance.choice(TOPICS)),
        "parts": item("parts", "choices", chance.sample(PARTS, chance.randint(1, 2))),
        "stars": item("stars", "rating", chance.randint(1, 5)),
        "better": side("better", chance.choice(["left", "right"])),
        "label": chance.sample([ADA, LONDON, PARIS], 2),
    }
