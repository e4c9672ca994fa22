"""The copies in a review: their codes, and which of them open on our verdict."""

import re
from collections.abc import Container, Iterable
from itertools import count
from typing import Any

from crowdjury.labelstudio.client import LabelStudio
from crowdjury.labelstudio.config import parse_config
from crowdjury.labelstudio.copies import TO_CORRECT, CopyProject, add_copies, is_chosen
from crowdjury.labelstudio.predictions import metas
from crowdjury.model.review import SENT
from crowdjury.model.statuses import SETTLED
from crowdjury.model.tasks import Id

DOUBTS = "crowdjury_doubts"  # a field of a copy's data, which names the doubtful words of the text that it opens on


def chosen_code(task: Id, taken: Container[str] = ()) -> str:
    """A task that is sent again needs a new code, as the old one has its answer: a skip."""
    codes = (f"{SENT}{task}" if number == 1 else f"{SENT}{task}-{number}" for number in count(1))
    return next(code for code in codes if code not in taken)


def add_draws(client: LabelStudio, project: int, review: CopyProject, draws: Iterable[tuple[Id, str]]) -> int:
    """Copy these tasks, each with its draw's code. Returns how many.

    With `prefill_review`, a doubtful task opens on our verdict. A random draw never does: an expert who sees a
    verdict overlooks some of its faults, and the measured error would be too low.
    """
    draws = list(draws)
    picks = [task for task, draw in draws if not _is_random(task, draw)] if review.prefills else []
    results = client.our_results(project, picks)
    prefills = {task: _to_correct(review, results[task]) for task in results}
    doubts = {task: {DOUBTS: named} for task in results if prefills[task] and (named := _doubts(results[task]))}
    if doubts and DOUBTS not in review.details["label_config"]:
        client.call(
            "PATCH", f"/api/projects/{review.id}/", {"label_config": _with_doubts(review.details["label_config"])}
        )
    return add_copies(client, project, review, draws, prefills, more_data=doubts)


def _doubts(result: Any) -> str:
    named = [str(each) for meta in metas(result).values() for each in meta.get("doubtful_words") or ()]
    return f"Check these words: {'; '.join(named)}" if named else ""


def _with_doubts(config: str) -> str:
    """The editor has no other place for a remark on a task. Where a task lacks the field, it shows nothing."""
    form = re.sub(r"^\s*<\?xml.*?\?>", "", config)
    return f'<View>\n<Header value="${DOUBTS}" size="5"/>\n{form}\n</View>'


def _is_random(task: Id, draw: str) -> bool:
    from crowdjury.engines.review.draws import decode

    return not is_chosen(task, draw) and decode(draw).chance > 0


def _to_correct(review: CopyProject, result: Any) -> dict[str, Any] | None:
    """A copy's prediction, from ours on the original: none if that is settled or withheld, or does not fit."""
    ours, asked = metas(result), {question.name for question in parse_config(review.details["label_config"]).questions}
    doubtful = any(meta.get("status") != SETTLED for meta in ours.values())
    if not doubtful or ours.keys() - asked or not all("verdict" in meta for meta in ours.values()):
        return None
    items = [{key: value for key, value in item.items() if key not in ("is", "meta")} for item in result]
    return {"model_version": TO_CORRECT, "result": items}
