"""Find each task's parts, let the inner kind judge each part as a task of its own, and put the verdicts together.

The engine for regions says which regions have an answer. Every item of a list that somebody answered has one. With
several choices every item has, since no tick says that none applies.
"""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from msgspec import json

from crowdjury.engines.regions.answers import chance_within
from crowdjury.engines.regions.infer import TOLERANCE
from crowdjury.kinds.engine import Engine, Fit, Verdicts, Votes
from crowdjury.kinds.parts.places import (
    inner_question,
    listed_items,
    per_part,
    places_question,
    same_places,
    silent_answer,
    unlabelled,
)
from crowdjury.kinds.regions.codec import RegionsCodec
from crowdjury.kinds.regions.scale import shape_for, with_scale_of
from crowdjury.model.parameters import Parameters
from crowdjury.model.policy import QuestionPolicy
from crowdjury.model.tasks import Id

MOST_JOINED = 20


@dataclass(frozen=True)
class _Shared:
    """Each engine's own `Parameters.shared`."""

    places: Any
    inner: Any


class ItemsEngine(Engine):
    """Gives the items that were answered, in the columns of the engine for regions. There is nothing to learn."""

    def __init__(self, codec: RegionsCodec) -> None:
        self.codec = codec

    def fit(self, votes: Votes) -> Fit:
        return Fit(Parameters(), pd.DataFrame())

    def predict(self, parameters: Parameters, votes: Votes) -> Verdicts:
        cast, gold = votes.decoded(json.decode)
        items: dict[Any, list[Any]] = {}
        for task, answer in zip(cast["task"], cast["answer"], strict=True):
            items.setdefault(task, []).extend(answer)
        items |= gold.to_dict()
        for task, own in items.items():
            own += unlabelled(listed_items(votes.question, votes.data.get(task, {})))
        verdicts = {task: self.codec.as_text(each) for task, each in items.items()}
        tasks = pd.DataFrame({"verdict": pd.Series(verdicts, dtype=object)})
        tasks = tasks.assign(
            region_confidence=[[1.0] * len(json.decode(text)) for text in verdicts.values()],
            missing=0.0,
            difficulty=0.0,
            hard=False,
            votes=cast["task"].value_counts().reindex(tasks.index, fill_value=0),
        )
        return Verdicts(votes.question, tasks, cast[["task", "worker"]].assign(weight=np.nan))


class PartsEngine(Engine):
    def __init__(self, inner: Engine, places: Engine, codec: RegionsCodec, joined: tuple[str, ...]) -> None:
        """`joined` are the inner engine's columns of lists, such as doubtful words. A task has all of its parts'."""
        self.inner, self.places, self.codec, self.joined = inner, places, codec, joined
        self.task_columns = ("part_confidence", *joined)  # type: ignore[misc]
        self.worker_columns = inner.worker_columns  # type: ignore[misc]

    def fit(self, votes: Votes) -> Fit:
        located = self.places.fit(marks := self._marks(votes))
        places = located.verdicts or self.places.predict(located.parameters, marks)
        fit = self.inner.fit(by_part := self._by_part(votes, places))
        judged = fit.verdicts or self.inner.predict(fit.parameters, by_part)
        parameters = Parameters(
            _Shared(located.parameters.shared, fit.parameters.shared),
            whole_only=located.parameters.whole_only or fit.parameters.whole_only or not fit.parameters.by_task.empty,
            lone_votes_assumed=fit.parameters.lone_votes_assumed,
        )
        # Accuracy is of one part's answer, but a vote is a whole task's.
        cast = votes.answers.loc[~votes.answers["gold"], "worker"].value_counts()
        workers = fit.workers.reindex(cast.index).assign(votes=cast)
        return replace(
            fit,
            parameters=parameters,
            workers=workers.sort_values("accuracy", ascending=False, kind="stable"),
            converged=fit.converged and located.converged,
            verdicts=self._together(votes, places, judged),
        )

    def predict(self, parameters: Parameters, votes: Votes) -> Verdicts:
        shared = parameters.shared_as(_Shared)
        places = self.places.predict(Parameters(shared.places), self._marks(votes))
        return self._together(votes, places, self.inner.predict(Parameters(shared.inner), self._by_part(votes, places)))

    def _marks(self, votes: Votes) -> Votes:
        """The votes on where the parts are."""
        bare = [self.codec.as_text(unlabelled(json.decode(text))) for text in votes.answers["value"]]
        answers = votes.answers.assign(
            **dict.fromkeys(["answer", "value"], pd.Series(bare, votes.answers.index, object))
        )
        question = places_question(votes.question)
        return replace(votes, question=question, policy=QuestionPolicy(), answers=answers, models=votes.models[:0])

    def _by_part(self, votes: Votes, places: Verdicts) -> Votes:
        """The votes on each part. An answer about a region that is not in the verdict is left out."""
        parts = {task: json.decode(text) for task, text in places.tasks["verdict"].items()}
        rows, keys, values, shape = [], [], list[str](), shape_for(self.codec.shape, places.question)
        # Who says nothing of a region may not have seen it, which the engine for regions has weighed already.
        silent = "" if per_part(votes.question).regions else silent_answer(votes.question)
        for row, (task, text) in enumerate(zip(votes.answers["task"], votes.answers["value"], strict=True)):
            answer, said = json.decode(text), dict.fromkeys(range(len(parts[task])) if silent else (), silent)
            said |= {to: answer[at]["label"] for at, to in same_places(shape, answer, parts[task]).items()}
            rows += [row] * len(said)
            keys += [_key(task, number) for number in said]
            values += said.values()
        own = pd.DataFrame({"task": keys, "answer": values, "value": values}, dtype=object)
        answers = votes.answers.iloc[rows].reset_index(drop=True).assign(**own)
        data = {_key(task, at): votes.data.get(task, {}) for task, each in parts.items() for at in range(len(each))}
        question = inner_question(votes.question)
        return replace(votes, question=question, answers=answers, models=votes.models[:0], data=data)

    def _together(self, votes: Votes, places: Verdicts, judged: Verdicts) -> Verdicts:
        """A part is right if both its place and its answer are. Like regions, a tenth of them may be wrong."""
        said = judged.tasks.dropna(subset="verdict").to_dict("index")
        gold = set(votes.answers.loc[votes.answers["gold"], "task"])
        silent, rows, chances, task_of = silent_answer(votes.question), [], [], {}
        for code, (task, row) in enumerate(places.tasks.to_dict("index").items()):
            own = []
            for number, (place, real) in enumerate(
                zip(json.decode(row["verdict"]), row["region_confidence"], strict=True)
            ):
                if not (part := said.get(key := _key(task, number))):
                    continue
                task_of[key] = task
                if part["verdict"] == silent:  # it is left out, which is wrong if something applies after all
                    chances.append((code, False, 1 - part["confidence"], 0))
                else:
                    own.append((place, part))
                    chances.append((code, True, real, real * part["confidence"]))
            texts = (
                self.codec.as_text([at | {"label": part[name]} for at, part in own]) for name in ("verdict", "label")
            )
            known = [part["difficulty"] for _, part in own if pd.notna(part["difficulty"])]
            hard = any(pd.notna(each["hard"]) and each["hard"] for each in (row, *(part for _, part in own)))
            sure = [1.0 if task in gold else round(part["confidence"], 3) for _, part in own]
            joined = ([each for _, part in own for each in part[name]][:MOST_JOINED] for name in self.joined)
            rows.append((*texts, max(row["difficulty"], np.mean(known or 0)), hard, row["votes"], sure, *joined))
        columns = ["verdict", "label", "difficulty", "hard", "votes", *self.task_columns]
        tasks = pd.DataFrame(rows, places.tasks.index, columns)
        codes, kept, real, right = np.array(chances, float).reshape(-1, 4).T
        codes, missing = codes.astype(int), places.tasks["missing"].to_numpy(float)
        tasks["confidence"] = chance_within(codes, kept > 0, real, right, missing, TOLERANCE)
        hits, count, found = (np.bincount(codes, each, len(tasks)) for each in (right, kept, real))
        tasks["size"] = count + found + missing
        tasks["loss"] = tasks["size"] - 2 * hits
        weights = judged.weights.assign(task=judged.weights["task"].map(task_of).astype(object))
        weights = weights.groupby(["task", "worker"], sort=False, as_index=False, observed=True)["weight"].mean()
        asked = replace(per_part(votes.question), tolerance=judged.question.tolerance)
        question = replace(votes.question, tolerance=TOLERANCE, per_part=asked, open_ended=judged.question.open_ended)
        return Verdicts(with_scale_of(question, places.question), tasks, weights)


def _key(task: Id, number: int) -> Id:
    return f"{task!r}, part {number + 1}"
