"""Vote on each word of texts that have one right answer, after ROVER (Fiscus, 1997).

The answers are aligned, which gives each place a few options: words, or no word. Unlike ROVER, we give each option a
probability. It is a softmax of the `evidence`, with one more option for "nobody has it right".
"""

from array import array
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from rapidfuzz.distance import Indel
from scipy.special import betainc, entr

from crowdjury.engines.text.alignment import NO_WORD, align
from crowdjury.engines.text.votes import Judged, TextVotes
from crowdjury.engines.text.words import Words, split

COEFFICIENTS = np.array([1.33, 0.7, -0.54, -0.45, 0.54, 0.23, 0.98, -1.91])
"""Of the columns of `evidence`. `benchmarks/text/constants.py` fits them, on half of the public clips."""
SHARPNESS = 3
"""To learn who errs, only the support counts, with this coefficient. Other evidence would be counted twice."""
MISSED = 0.04
"""Words that everybody has left out, as a share of the errors that one of them makes."""
PRIOR_WORDS = 20
"""An answer is taken to have had this many more words, at its annotator's usual error."""
CLUSTERING = 3.0
"""The shape of the negative binomial for a text's number of wrong words. Errors come together, so it is not Poisson."""
DOUBTFUL, MOST_NAMED = 0.75, 12  # words under this probability are named, the worst first if there are more


@dataclass(frozen=True)
class Places:
    """The aligned answers of all tasks. An entry is what one vote has at one place; they run place by place."""

    task: np.ndarray  # of each place
    place: np.ndarray  # of each option, as are the next four
    words: list[str]  # "" for no word
    is_word: np.ndarray
    likeness: np.ndarray  # how like its spelling the other votes' words are, summed
    in_runs: np.ndarray  # the neighbouring words that its voters also leave out, summed
    option: np.ndarray  # of each entry, as is the next
    vote: np.ndarray
    size: np.ndarray  # of each vote: the mean number of words in its task's answers


def find_places(votes: TextVotes) -> Places:
    task, place, option, likeness, words = array("i"), array("i"), array("i"), array("d"), list[str]()
    for number, own in enumerate(votes.by_task):
        texts = [split(text).keys for text in votes.texts[own]]
        rows = ([*map([*text, ""].__getitem__, row)] for text, row in zip(texts, align(texts), strict=True))
        for column in zip(*rows, strict=True):
            options = {word: at for at, word in enumerate(dict.fromkeys(column), len(words))}
            option.extend(map(options.__getitem__, column))
            place.extend([len(task)] * len(options))
            likeness.extend(_likeness(column) if len(options) > 1 else [0])
            words += options
            task.append(number)
    tasks, places, options_of = np.asarray(task), np.asarray(place), np.asarray(option)
    is_word, counts, at = np.array([*map(bool, words)], bool), votes.counts, places[options_of]
    width = counts[tasks]
    vote = (np.cumsum(counts) - counts)[tasks[at]] + np.arange(len(at)) - (np.cumsum(width) - width)[at]
    said = is_word[options_of]
    skips = ~said & (2 * np.bincount(at, said, len(tasks)) >= width)[at]
    in_runs = np.zeros(len(words))
    for step in (-1, 1):
        beside = (np.arange(len(at)) + step * width[at]).clip(0, len(at) - 1)
        in_run = ~said & skips[beside] & (vote[beside] == vote) & (at[beside] != at)
        in_runs += np.bincount(options_of, in_run, len(words))
    size = (np.bincount(tasks[at], said, len(counts)) / counts)[votes.task]
    return Places(tasks, places, words, is_word, np.asarray(likeness), in_runs, options_of, vote, size)


def _likeness(column: Sequence[str]) -> list[float]:
    counts = Counter(column)
    return [
        sum(count * Indel.normalized_similarity(word, other) for other, count in counts.items() if other != word)
        for word in counts
    ]


def evidence(votes: TextVotes, places: Places, weight: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A row for each option; and one for each place, on whether nobody has it right.

    Votes count for less as there are more of them, because people mishear alike. Whoever leaves out a run of words
    has more often given up than heard nothing.
    """
    total = np.bincount(votes.task, weight)[places.task]
    voices = total**2 / np.bincount(votes.task, weight**2)[places.task]  # the effective number of voters
    support = np.bincount(places.option, weight[places.vote], len(places.words))
    share = support / total[places.place]
    spread, empty = (np.bincount(places.place, each, len(total)) for each in (entr(share), share * ~places.is_word))
    summed = np.column_stack([support, places.likeness, places.in_runs]) / np.sqrt(voices)[places.place, None]
    return (
        np.column_stack([summed, ~places.is_word]),
        np.column_stack([np.ones(len(total)), np.log(voices), spread, np.sqrt(empty)]),
    )


def _chances(votes: TextVotes, places: Places, weight: np.ndarray) -> np.ndarray:
    of_options, of_nobody = evidence(votes, places, weight)
    score, nobody = of_options @ COEFFICIENTS[:4], of_nobody @ COEFFICIENTS[4:]
    return _softmax(places, score, nobody)


def _softmax(places: Places, score: np.ndarray, nobody: np.ndarray) -> np.ndarray:
    total = nobody.copy()
    np.logaddexp.at(total, places.place, score)
    return np.exp(score - total[places.place])


def _errors(places: Places, chance: np.ndarray) -> np.ndarray:
    return np.minimum(np.bincount(places.vote, 1 - chance[places.option], len(places.size)) / places.size, 1)


def dissent(votes: TextVotes, places: Places, record: np.ndarray) -> np.ndarray:
    """Each vote's share of wrong words, if somebody always has it right. `record` is the same for its annotator."""
    support = evidence(votes, places, -np.log(record))[0][:, 0]
    return _errors(places, _softmax(places, SHARPNESS * support, np.full(len(places.task), -np.inf)))


def weights(votes: TextVotes, places: Places, record: np.ndarray) -> np.ndarray:
    """Minus the log of an error rate: half the annotator's record, and half how this answer has fared."""
    words = places.size * (1 - 1 / votes.counts[votes.task])
    own = (words * dissent(votes, places, record) + PRIOR_WORDS * record) / (words + PRIOR_WORDS)
    return -np.log(record * own) / 2


def judge(votes: TextVotes, places: Places, record: np.ndarray, tolerance: float) -> Judged:
    chance = _chances(votes, places, weight := weights(votes, places, record))
    chosen, tasks = _choose(votes, places, chance), len(votes.tasks)
    sure = chance[chosen]
    size = np.bincount(places.task, places.is_word[chosen], tasks)
    missed = MISSED * size * np.exp(-np.bincount(votes.task, weight) / votes.counts)
    loss, allowed = np.bincount(places.task, 1 - sure, tasks) + missed, np.floor(tolerance * size + 1e-9)
    mean = np.where(allowed > 0, loss, np.bincount(places.task, -np.log(sure), tasks) + missed)
    confidence = betainc(CLUSTERING, allowed + 1, CLUSTERING / (CLUSTERING + mean))

    rows, entries, first = [], 0, 0
    for own, count in zip(votes.by_task, np.bincount(places.task, minlength=tasks).tolist(), strict=True):
        options = places.option[entries : (entries := entries + count * (own.stop - own.start))].reshape(count, -1)
        best, texts = chosen[first : (first := first + count)], [*map(split, votes.texts[own])]
        positions = np.where(said := places.is_word[options], said.cumsum(axis=0) - 1, NO_WORD)
        backing = np.where(options == best[:, None], positions, NO_WORD)[places.is_word[best]]
        doubts = _doubts(texts, positions, chance[options], options == best[:, None])
        rows.append((_write(texts, backing.tolist(), weight[own].round(9).tolist()), doubts))
    found = pd.DataFrame(rows, columns=["answer", "doubtful_words"], dtype=object)
    found = found.assign(confidence=confidence, loss=np.minimum(loss, size), size=size)
    return Judged(found, _errors(places, chance), weight)


def _choose(votes: TextVotes, places: Places, chance: np.ndarray) -> np.ndarray:
    """Each place's likeliest option. Where a task's answers share few words, the likeliest answer is taken whole."""
    chosen, tasks = _best(places.place, chance), len(votes.tasks)
    is_word, backers = places.is_word[chosen], np.bincount(places.option)[chosen]
    shared, words = (np.bincount(places.task, each, tasks) for each in (is_word & (backers > 1), is_word))
    central = _best(votes.task, np.bincount(places.vote, chance[places.option]))
    whole = places.option[np.isin(places.vote, central[2 * shared <= words])]
    chosen[places.place[whole]] = whole
    return chosen


def _best(group: np.ndarray, score: np.ndarray) -> np.ndarray:
    """The position of each group's highest score, and of equal ones the first."""
    order = np.lexsort((-score.round(9), group))
    return order[np.diff(group[order], prepend=-1) > 0]


def _write(texts: Sequence[Words], backing: list[list[int]], weight_of: list[float]) -> str:
    """The chosen words, as their backers spell and punctuate them. `backing` has each one's position in each text."""
    voters = list(zip(texts, weight_of, strict=True))
    pieces = [_winner((text.gaps[0], weight) for text, weight in voters)]
    for number, row in enumerate(backing):
        backers = [(*voters[voter], voter, at) for voter, at in enumerate(row) if at != NO_WORD]
        word = _winner((text.spellings[at], weight) for text, weight, _, at in backers)
        if number:
            before = backing[number - 1]
            gaps = [(text.gaps[at], weight) for text, weight, voter, at in backers if at and before[voter] == at - 1]
            # If nobody wrote the two words together, a space parts them unless their script needs none.
            pieces.append(_winner(gaps) if gaps else "" if split(pieces[-1] + word).keys[1:] else " ")
        pieces.append(word)
    return "".join([*pieces, _winner((text.gaps[-1], weight) for text, weight in voters)])


def _winner(weighted: Iterable[tuple[str, float]]) -> str:
    totals: dict[str, float] = {}
    for text, weight in weighted:
        totals[text] = totals.get(text, 0) + weight
    return max(totals, key=totals.__getitem__)


def _doubts(texts: Sequence[Words], positions: np.ndarray, chance: np.ndarray, chosen: np.ndarray) -> list[str]:
    """Such as "merry / Mary": the chosen word, and its best rival. The arrays are by place and vote."""
    sure = np.where(chosen.all(axis=1), 1, (chance * chosen).max(axis=1))
    named = []
    for place in sorted(each for each in np.argsort(sure, kind="stable")[:MOST_NAMED] if sure[each] < DOUBTFUL):
        voters = int(chosen[place].argmax()), int(np.where(chosen[place], -1, chance[place]).argmax())
        named.append(" / ".join([*texts[voter].spellings, "(no word)"][positions[place, voter]] for voter in voters))
    return named
