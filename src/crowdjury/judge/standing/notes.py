"""Tell the lead which answers do not count as plain votes, and why."""

from collections.abc import Iterator, Mapping
from datetime import UTC, datetime
from math import inf

import pandas as pd

from crowdjury.model import ballots as reasons
from crowdjury.model.history import WHOLE
from crowdjury.model.standing import ASSISTED, IMPORTED, QuestionFacts
from crowdjury.model.tasks import Id
from crowdjury.sheets.sheet import listing

NAMED = 5  # tasks, classes or options
_WHERE = "in crowdjury.toml, under [defaults] or the project's own table"


def standing_notes(
    answers: pd.DataFrame, by_question: Mapping[str, QuestionFacts], unasked: Mapping[str, Mapping[Id, str]]
) -> Iterator[str]:
    if count := answers.loc[answers["flagged"] & (answers["standing"] == IMPORTED), "annotation"].nunique():
        yield (
            f"Imported annotations that count as one vote each: {count:,}. Label Studio marks every import as ground "
            "truth, so that mark makes none an expert's. If they are known to be right, pass them with --gold, or "
            "have an expert press Update on each."
        )
    if len(assisted := answers[answers["standing"] == ASSISTED]):
        untouched = assisted[assisted["untouched"] != ""]
        yield (
            f"Pre-filled answers: {len(assisted):,}, of which {len(untouched):,} were submitted untouched. On each "
            "task those count once, as the model's opinion. For blind votes, switch off the project's pre-labeling."
        )
    aside = answers[answers["reason"] != ""]
    for name, facts in by_question.items():
        own = aside[aside["question"] == name]
        if len(tasks := own.loc[own["reason"] == reasons.REMOVED, "task"].unique()):
            yield (
                f"{name!r} no longer has {listing(facts.removed, NAMED)}. Tasks where it was chosen: {len(tasks):,} "
                f"({listing(tasks.tolist(), NAMED)}). Their votes from that time do not count, so ask them "
                f"again, or ask an expert. If it was only renamed, set questions.{name}.label_map {_WHERE}."
            )
        if unasked[name] or (own["reason"] == reasons.NOT_ASKED).any():
            yield _not_asked(name, facts, len(unasked[name]))


def _not_asked(name: str, facts: QuestionFacts, tasks: int) -> str:
    starts = facts.asked_from
    causes = [] if facts.imports_answer else [f"no imported annotation answers {name!r}"]
    if (start := starts.get(WHOLE)) is not None:
        causes.append(f"nobody has been asked {name!r} yet" if start == inf else f"{name!r} is asked {_from(start)}")
    options = [f"{option!r} {_from(start)}" for option, start in starts.items() if option != WHOLE]
    if options:
        causes.append(f"{name!r} offers {', '.join(options[:NAMED])}{' and more' if options[NAMED:] else ''}")
    source = "Going by the annotations' dates" if facts.by_dates else "In this project"
    return (
        f'{source}, {" and ".join(causes)}. Silence from before is not taken for "none". Tasks that lack an answer, '
        f"and stay out of its training file: {tasks:,}. If nothing applies to them, set "
        f"questions.{name}.silence_is_none = true {_WHERE}."
    )


def _from(time: float) -> str:
    return f"from {datetime.fromtimestamp(time, UTC):%Y-%m-%d %H:%M} UTC"
