"""Find the annotators that a policy lists under `experts`, `exclude_annotators` and the like."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

import pandas as pd

from crowdjury.model.ballots import Ballots
from crowdjury.model.policy import Policy
from crowdjury.model.tasks import Id


class Match(NamedTuple):
    workers: list[Id]
    applies: bool = True


def find_people(ballots: Ballots, listed: Iterable[str]) -> set[Id]:
    """The workers that the entries name. A display name that several people have names none of them."""
    return {worker for found in _matches(ballots, listed).values() if found.applies for worker in found.workers}


def cut_offs(ballots: Ballots, policy: Policy) -> dict[Id, float]:
    """For each worker under `exclude_since`, the start of their day in UTC. Of two entries the earlier holds."""
    latest_first = sorted(policy.exclude_since.items(), key=lambda entry: entry[1], reverse=True)
    return {
        worker: pd.Timestamp(day, tz="UTC").timestamp()
        for entry, day in latest_first
        for worker in find_people(ballots, [entry])
    }


def seconds(stamps: pd.Series) -> pd.Series:
    """ISO times in seconds since the epoch. Missing where a file does not say."""
    moments = pd.to_datetime(stamps, utc=True, errors="coerce", format="ISO8601")
    return (moments - pd.Timestamp(0, tz="UTC")).dt.total_seconds()


def non_voters(ballots: Ballots, policy: Policy) -> set[Id]:
    """The workers whose next answer would be no vote."""
    listed = find_people(ballots, (*policy.experts, *policy.exclude_annotators, *policy.model_annotators))
    if not (since := cut_offs(ballots, policy)):
        return listed
    now = seconds(ballots.answers["stamp"]).max()
    return listed | {worker for worker, start in since.items() if start <= now}


def listing_warnings(ballots: Ballots, policy: Policy) -> Iterator[str]:
    for worker in cut_offs(ballots, policy):
        if undated := seconds(ballots.answers.loc[ballots.answers["worker"] == worker, "stamp"]).isna().sum():
            yield (
                f"exclude_since lists {ballots.names.get(worker, worker)}, but {undated:,} of their answers have no "
                "date, and still count. Use an export that has dates, or exclude_annotators."
            )
    for key in ("experts", "exclude_annotators", "exclude_since", "model_annotators"):
        for entry, found in _matches(ballots, getattr(policy, key)).items():
            if not found.workers:
                yield f"{key} lists {entry!r}, who is not among the annotators."
            elif len(found.workers) > 1:
                outcome = "and is applied to all of them" if found.applies else "so it is not applied"
                yield (
                    f"{key} lists {entry!r}, which fits {len(found.workers)} people, {outcome}. "
                    f"List those you mean by id: {', '.join(map(repr, found.workers[:5]))}."
                )
    both = find_people(ballots, policy.experts) & find_people(ballots, policy.exclude_annotators)
    for worker in sorted(both, key=str):
        yield f"Annotator {worker!r} is under both experts and exclude_annotators, and is excluded. Keep one."


def match_people(
    entries: Iterable[str], workers: Iterable[Id], names: Mapping[Id, str], emails: Mapping[Id, str]
) -> dict[str, Match]:
    """Whom each entry fits, in any letter case: by id if anybody, else by email, else by name."""
    workers = sorted({*workers, *emails}, key=str)
    known: dict[str, Match] = {}
    for spellings in (names, emails, {worker: worker for worker in workers}):
        fitting = defaultdict(list)
        for worker in workers:
            if worker in spellings:
                fitting[str(spellings[worker]).casefold()].append(worker)
        known |= {key: Match(own, len(own) == 1 or spellings is not names) for key, own in fitting.items()}
    exact = {str(worker): Match([worker]) for worker in workers}
    return {entry: exact.get(entry) or known.get(entry.strip().casefold(), Match([])) for entry in entries}


def _matches(ballots: Ballots, listed: Iterable[str]) -> dict[str, Match]:
    if not (entries := list(listed)):
        return {}
    workers = [*ballots.answers["worker"].unique(), *ballots.answers["editor"].dropna().unique()]
    return match_people(entries, workers, ballots.names, ballots.emails)
