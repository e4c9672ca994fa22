"""Choose a project's next comparisons, and build their tasks."""

from collections.abc import Collection, Iterable, Mapping
from typing import Any

from crowdjury.errors import UserError
from crowdjury.kinds.comparison.catalogue import Catalogue
from crowdjury.kinds.comparison.layout import lay_out
from crowdjury.kinds.comparison.next_pairs import next_pairs
from crowdjury.kinds.kind import Suggestion
from crowdjury.model.judgement import Judgement
from crowdjury.model.questions import Question
from crowdjury.model.tasks import Id


def suggest_pairs(
    judgement: Judgement,
    question: Question,
    open_tasks: Collection[Id],
    count: int,
    *,
    top: int | None = None,
    new_items: Iterable[str | Mapping[str, Any]] = (),
) -> list[Suggestion]:
    policy = judgement.policy.question(question.name)
    catalogue = Catalogue(question, policy, judgement.data.values())
    layout = lay_out(question, policy, judgement.data)
    if not layout.ranked and catalogue.varies:
        raise UserError(
            f"In {question.name!r} each pair appears once, so there is no ranking to improve. "
            "To rank the models behind the answers, set left_item and right_item."
        )
    added = [catalogue.add(entry) for entry in new_items]
    # Groups that the data names stay apart. Those that are merely not yet compared should be joined.
    grouped = "group" in layout.sides or (catalogue.varies and not (layout.per_task and layout.ranked))
    sides = layout.sides if "group" in layout.sides else layout.sides.assign(group=None)
    known = [
        *zip(sides["left"], sides["group"], strict=True),
        *zip(sides["right"], sides["group"], strict=True),
        *added,
    ]

    items = judgement.ranking[judgement.ranking["question"] == question.name].set_index("item")
    ranked = set(items.index)
    unranked = {item: group for item, group in known if item not in ranked}
    if len(ranked) + len(unranked) < 2:
        raise UserError("There are no items to compare yet. List them in a file, and pass it as --items.")
    pending = sides[sides.index.isin(open_tasks)]
    picks = next_pairs(
        items,
        judgement.pairs[judgement.pairs["question"] == question.name],
        count,
        top=top,
        new_items=unranked if grouped else list(unranked),
        open_pairs=zip(pending["left"], pending["right"], strict=True),
        connect=not grouped,
        seed=len(judgement.data),
    )
    by_prompt = layout.per_task and layout.ranked and catalogue.varies
    groups = picks["group"] if grouped else [None] * len(picks)
    return [
        Suggestion(left, right, group, gain, catalogue.task(left, right, group, by_prompt))
        for left, right, group, gain in zip(picks["left"], picks["right"], groups, picks["gain"], strict=True)
    ]
