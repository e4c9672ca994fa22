"""Crowds that type: the public sets, and simulated teams of transcribers."""

import re
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from rapidfuzz.distance import Levenshtein

from crowdjury.judge.replay import Replay
from crowdjury.model.ballots import Ballots
from crowdjury.model.judgement import Judgement
from crowdjury.model.policy import make_policy
from crowdjury.model.questions import Form, Question
from crowdjury.sheets.source import answer_table

SPEECH, TRANSLATIONS = ("text/speech_clean", "text/speech_noisy"), "text/translations"
QUESTION = Question("words", "text", "textarea")


class Crowd(NamedTuple):
    votes: pd.DataFrame  # task, worker, answer
    truth: pd.Series

    def first(self, count: int | pd.Series) -> "Crowd":
        most = count if isinstance(count, int) else self.votes["task"].map(count)
        return Crowd(self.votes[self.votes.groupby("task").cumcount() < most], self.truth)

    def half(self, held_out: bool) -> pd.Series:
        """The truth of every other task. The engine's constants were chosen on the half that is not held out."""
        return self.truth.iloc[int(held_out) :: 2]


def public(data: Path, name: str) -> Crowd:
    votes, truth = (pd.read_json(data / name / f"{each}.jsonl", lines=True, dtype=False) for each in ("votes", "truth"))
    return Crowd(votes, truth.set_index("task")["answer"].loc[votes["task"].unique()])


def words(text: str) -> list[str]:
    """As the public sets are scored, which is not how the engine cuts a text."""
    return re.sub(r"[^\w']+", " ", text.lower().replace("\u2019", "'")).split()


def word_error(answers: pd.Series, truth: pd.Series) -> float:
    """The mean over the tasks of `truth`, in percent."""
    pairs = [(words(answers[task]), words(text)) for task, text in truth.items()]
    return 100 * float(np.mean([Levenshtein.distance(said, true) / len(true) for said, true in pairs]))


def ballots(votes: pd.DataFrame) -> Ballots:
    votes = votes.reset_index(drop=True).astype(object)
    answers = answer_table(votes.index, **votes, question=QUESTION.name, reason="")
    return Ballots(Form((QUESTION,)), {task: {} for task in votes["task"]}, answers)


def spend(crowd: Crowd, **policy: object) -> Judgement:
    """The live loop, where each task gets its next recorded vote for as long as it asks for one."""
    replay = Replay(ballots(crowd.votes), make_policy(policy))
    replay.deal(None)
    return replay.play(make_policy(policy))[0]


@dataclass(frozen=True)
class Team:
    errors: tuple[float, ...] = (0.03, 0.05, 0.08, 0.12, 0.2)  # each one's share of slips; at 1 they type anything
    tasks: int = 300
    votes: int = 3
    length: int = 15  # words in a text, on average
    together: float = 0.2  # the share of slips that are the word's one usual mishearing
    spaces: bool = True


SCENARIOS = {
    "usual": (usual := Team()),
    "careful team": replace(usual, errors=(0.005, 0.01, 0.01, 0.02)),
    "one of three types anything": replace(usual, errors=(0.05, 0.1, 1)),
    "very noisy": replace(usual, errors=(0.2, 0.3, 0.3, 0.4)),
    "all mishear alike": replace(usual, together=1),
    "two votes": replace(usual, votes=2),
    "one or two words": replace(usual, length=1),
    "200 words": replace(usual, length=200, tasks=40),
    "no spaces": replace(usual, spaces=False),
}


def simulate(team: Team, seed: int = 0) -> Crowd:
    """Words are as unequally common as in a language. One in ten is hard, and draws half of all the slips."""
    rng, size = np.random.default_rng(seed), 3000
    spelled = ["".join(rng.choice(list("aeioulnrstdkmp"), 2 + len(str(rank)))) for rank in range(size)]
    spelled = spelled if team.spaces else [chr(0x4E00 + rank) for rank in range(size)]
    common = 1 / np.arange(3, size + 3)
    common /= common.sum()

    def misheard(word: str, way: int) -> str:
        return word[:-1] + "bcfghjvwyz"[way] if team.spaces else chr(ord(word) + size * (way % 5 + 1))

    rows, truth, gap = [], {}, " " * team.spaces
    for task in range(team.tasks):
        length = max(rng.poisson(team.length), 1)
        true = [spelled[at] for at in rng.choice(size, length, p=common)]
        hard, truth[task] = np.where(rng.random(length) < 0.1, 5, 5 / 9), gap.join(true)
        for worker in rng.permutation(len(team.errors))[: team.votes].tolist():
            typed, anything = list(true), [spelled[at] for at in rng.choice(size, length, p=common)]
            for at in np.flatnonzero(rng.random(length) < team.errors[worker] * hard):
                slips = [misheard(true[at], rng.integers(1, 10)), anything[at], "", true[at] + gap + anything[at]]
                usual_slip = rng.random() < team.together
                typed[at] = misheard(true[at], 0) if usual_slip else rng.choice(slips, p=[0.45, 0.25, 0.2, 0.1])
            typed = anything if team.errors[worker] == 1 or not any(typed) else typed
            rows.append((task, worker, gap.join(filter(None, typed))))
    return Crowd(pd.DataFrame(rows, columns=["task", "worker", "answer"]), pd.Series(truth))
