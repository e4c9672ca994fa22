"""Small simulated projects that a model has answered too, as Label Studio's API gives them."""

import numpy as np

from crowdjury.labelstudio.tasks import read_task
from kit.builders import annotation
from kit.forms import answers, result


def prediction(model, letter, score=None, number=1):
    return {"id": number, "model_version": model, "score": score, "result": result(letter)}


def raw_task(number, votes, predictions, **fields):
    """`votes` has a letter for each annotator in turn, and `fields` go on every annotation."""
    rows = [annotation(worker, letter, **fields) for worker, letter in enumerate(votes, 1) if letter != "."]
    data = {"text": str(number), **answers(number, f"m{number % 3}", f"m{(number + 1) % 3}")}
    return {"id": number, "data": data, "annotations": rows, "predictions": predictions}


def raw_history(size=150, models=(("llm", 0.95),), letters="YN", people=0.92, voters=3, seed=0, **fields):
    """Tasks 1000 and up, each with every person's vote and every model's answer, right with the given chances."""
    random, made = np.random.default_rng(seed), []
    for number in range(1000, 1000 + size):
        truth = random.integers(2)
        votes = "".join(letters[truth ^ (random.random() > people)] for _ in range(voters))
        said = [prediction(name, letters[truth ^ (random.random() > skill)]) for name, skill in models]
        made.append(raw_task(number, votes, said, **fields))
    return made


def history(*arguments, **options):
    return list(map(read_task, raw_history(*arguments, **options)))


def predicted(number, votes, letter, **fields):
    return read_task(raw_task(number, votes, [prediction("llm", letter)], **fields))
