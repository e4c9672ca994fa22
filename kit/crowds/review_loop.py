"""A review from start to end through the public functions, with the truth playing the expert."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import pandas as pd

from crowdjury import LabelResult, RankingResult, draw_review, infer_labels
from crowdjury.engines.review import Review, assess, measure_error
from crowdjury.judge import review

ANSWERS = 100
QUEUE = 10

Result = LabelResult | RankingResult


@dataclass(frozen=True)
class Project:
    votes: pd.DataFrame
    truth: pd.Series  # for comparisons, the side that wins
    engine: Callable[..., Result] = infer_labels


def infer(project: Project, sheet: pd.DataFrame | None = None) -> Result:
    return project.engine(project.votes, review=sheet)


def draw(project: Project, result: Result, size: int, seed: int) -> pd.DataFrame:
    """A sheet, which the expert has filled in."""
    sheet = draw_review(result, size, seed=seed)
    return sheet.assign(**{"label" if "label" in sheet else "winner": sheet["task"].map(project.truth)})


def review_state(result: Result) -> Review:
    """It has an entry for each of the result's tasks."""
    run = result._run
    assert run
    return review.assess(run.calibrated.tasks, run.evidence.ballots.form.questions, run.calibrated.review.draws)[0]


def looks(project: Project, seed: int) -> Iterator[tuple[float, float, float, Result]]:
    """After each answer: the interval's lower end, the real error, the upper end, and the last result.

    To save time, the engine is fitted and the queue planned every QUEUE answers. Looks in between reuse its state.
    """
    result, sheet = infer(project), None
    for _ in range(ANSWERS // QUEUE):
        new, wrong = draw(project, result, QUEUE, seed), real_error(project, result)
        held_out = result.tasks.assign(task=result.tasks.index)
        if result.error:
            state = review_state(result)
            kept = {"confidence": state.claimed, "wrong": state.wrong, "unstable": state.unstable, "label": state.label}
            held_out = held_out.assign(**kept)
        for count, task in enumerate(new["task"][:-1], 1):
            held_out.loc[task, "wrong"], wrong[task] = float(wrong[task]), False
            error = measure_error(assess(held_out, pd.concat([sheet, new[:count]]).assign(done=True)))
            yield error.low, wrong.mean(), error.high, result
        sheet = pd.concat([sheet, new])
        result = infer(project, sheet)
        yield result.error.low, real_error(project, result).mean(), result.error.high, result


def real_error(project: Project, result: Result) -> pd.Series:
    """Whether each task's verdict is wrong."""
    verdicts = result.tasks["label" if "label" in result.tasks else "side"]
    return verdicts.astype(object) != project.truth[verdicts.index].astype(object)


def score(project: Project, result: Result) -> dict[str, float]:
    """In percent, of all the verdicts."""
    real = real_error(project, result).mean()
    excess = real - (1 - result.tasks["confidence"].mean())
    scores = {"error": real, "gap": abs(excess), "overconfidence": excess}
    if error := result.error:
        scores |= {"held": error.low <= real <= error.high, "width": error.high - error.low}
        scores |= {"estimate": error.estimate, "high": error.high, "above": real > error.high}
    return {name: 100 * float(value) for name, value in scores.items()}
