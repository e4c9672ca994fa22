"""Learn each annotator's word error, and judge every task by it.

An annotator's record is their errors over those that the others make on the same tasks, so hard tasks do not count
against them. The verdicts and the records are worked out by turns.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd

from crowdjury.engines import skill
from crowdjury.engines.intervals import beta_interval
from crowdjury.engines.lookup import Lookup
from crowdjury.engines.text import free, transcripts
from crowdjury.engines.text.votes import Judged, TextVotes, encode
from crowdjury.engines.text.words import split

TOLERANCE = 0.1  # of a transcript: the share of its words that may be wrong
FIRST_ERROR = 0.15  # a team's word error, until its votes show another
PRIOR_ANSWERS = 2  # each annotator starts with this many 20-word answers at the team's error
LEAST_ERROR, MOST_ERROR = 0.002, 0.95
ROUNDS = 6
WORDS, CENTRAL = METHODS = ("words", "central")


@dataclass(frozen=True)
class TextParameters:
    free: bool  # people write freely, so the verdict is one of their answers
    tolerance: float
    record: Lookup  # each annotator's word error
    accuracy: float  # of the usual vote
    agreement: float = 0.0  # of two free answers
    compared: bool = True  # enough tasks have a second answer for the records to be more than the prior


@dataclass(frozen=True)
class TextVerdicts:
    """
    Attributes:
        tasks: By task: `answer`; `confidence` that it is within the tolerance; `loss`, its expected wrong words, of
            `size`; its `doubtful_words`; `difficulty`; `hard`; and `votes`.
        weights: `task`, `worker` and `weight`.
        workers: By worker, most accurate first: `votes`, and `accuracy`, the share of their words that are right.
    """

    tasks: pd.DataFrame
    weights: pd.DataFrame
    workers: pd.DataFrame


def fit(
    answers: pd.DataFrame, gold: pd.Series, tolerance: float | None = None, method: str | None = None
) -> tuple[TextParameters, TextVerdicts]:
    """`answers` has `task`, `worker` and `answer`, and `gold` known texts by task. The votes choose the `method`."""
    if method not in (None, *METHODS):
        raise ValueError(f"unknown text engine {method!r}: choose from {', '.join(METHODS)}")
    votes = encode(answers, gold)
    sample, agreement = free.sample(votes), 0.0
    if is_free := method == CENTRAL or (not method and free.is_free(sample)):
        tolerance = tolerance or (free.usual_tolerance(sample) if len(sample) >= free.FEWEST_TASKS else TOLERANCE)
        compared = free.compare(votes, tolerance)
        record = _learn(votes, compared["size"].to_numpy(), lambda _: free.own_error(compared))
        agreement = float((compared["agrees"].sum() + 1) / (compared["others"].sum() + 2))
        judged = free.judge(votes, compared, record.values[votes.worker], agreement)
    else:
        tolerance, places = tolerance or TOLERANCE, transcripts.find_places(votes)
        record = _learn(votes, places.size, partial(transcripts.dissent, votes, places))
        judged = transcripts.judge(votes, places, record.values[votes.worker], tolerance)
    enough = 2 * len(np.unique(votes.task[votes.checked])) >= min(len(votes.tasks), 40)
    share = votes.checked / votes.counts[votes.task]  # each task counts once, though hard ones get more votes
    usual = (share @ _with_gold(votes, judged.error) + FIRST_ERROR) / (share.sum() + 1)
    parameters = TextParameters(is_free, tolerance, record, 1 - float(usual), agreement, enough)
    return parameters, _verdicts(parameters, votes, judged, gold)


def predict(parameters: TextParameters, answers: pd.DataFrame, gold: pd.Series) -> TextVerdicts:
    votes = encode(answers, gold)
    record = parameters.record[votes.workers][votes.worker]
    if parameters.free:
        judged = free.judge(votes, free.compare(votes, parameters.tolerance), record, parameters.agreement)
    else:
        judged = transcripts.judge(votes, transcripts.find_places(votes), record, parameters.tolerance)
    return _verdicts(parameters, votes, judged, gold)


def _learn(votes: TextVotes, size: np.ndarray, errors_given: Callable[[np.ndarray], np.ndarray]) -> Lookup:
    """`errors_given` takes the record of each vote's annotator, and gives each vote's error."""
    count = votes.checked * np.sqrt(np.minimum(size, 100) / 20)  # a long answer tells more, but it is still one clip
    record, usual = np.full(len(votes.workers), FIRST_ERROR), FIRST_ERROR
    for _ in range(ROUNDS):
        error = _with_gold(votes, errors_given(record[votes.worker]))
        usual = (count @ error + FIRST_ERROR) / (count.sum() + 1)
        # What a usual annotator would have got wrong on each task.
        par = usual * (np.bincount(votes.task, error) + usual) / (np.bincount(votes.task, record[votes.worker]) + usual)
        made, due = (np.bincount(votes.worker, count * each) for each in (error, par[votes.task]))
        prior = PRIOR_ANSWERS * usual
        record = np.clip(usual * (made + prior) / (due + prior), LEAST_ERROR, MOST_ERROR)
    return Lookup.of(votes.workers, record, np.clip(usual, LEAST_ERROR, MOST_ERROR))


def _with_gold(votes: TextVotes, error: np.ndarray) -> np.ndarray:
    return np.where(np.isnan(votes.off_gold), error, votes.off_gold)


def _verdicts(parameters: TextParameters, votes: TextVotes, judged: Judged, gold: pd.Series) -> TextVerdicts:
    right = 1 - _with_gold(votes, judged.error)
    tasks = judged.tasks.assign(**skill.difficulty_columns(votes.task, right, len(votes.tasks), parameters.accuracy))
    tasks = tasks.set_axis(votes.tasks)
    if len(gold):
        voted = tasks[["difficulty", "hard", "votes"]].astype(float).reindex(gold.index, fill_value=0)
        voted = voted.astype({"hard": bool, "votes": int})
        size, none = [len(split(text).keys) for text in gold], [list[str]() for _ in gold]
        known = voted.assign(answer=gold, confidence=1.0, loss=0.0, size=size, doubtful_words=none)
        tasks = pd.concat([each for each in (tasks[~tasks.index.isin(gold.index)], known) if len(each)])
    weights = {"task": votes.tasks[votes.task], "worker": votes.workers[votes.worker], "weight": judged.weight}
    return TextVerdicts(tasks, pd.DataFrame(weights), _workers(votes, right, parameters.accuracy))


def _workers(votes: TextVotes, right: np.ndarray, usual: float) -> pd.DataFrame:
    count, hits = (np.bincount(votes.worker, votes.checked * each) for each in (1, right))
    accuracy = (hits + PRIOR_ANSWERS * usual) / (count + PRIOR_ANSWERS)
    # A share of many words varies less than a single right or wrong, so an answer is worth several of those.
    coin, squares = usual * (1 - usual), votes.checked @ (right - usual) ** 2
    worth = max(coin * (count.sum() + 10) / (squares + 10 * coin), 1)
    low, high = beta_interval(accuracy, (count + PRIOR_ANSWERS) * worth**0.5)
    columns = {"votes": np.bincount(votes.worker), "accuracy": accuracy, "accuracy_low": low, "accuracy_high": high}
    return pd.DataFrame(columns, votes.workers).sort_values("accuracy", ascending=False, kind="stable")
