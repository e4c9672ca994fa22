"""Choose a project's next comparisons, and build their tasks."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from operator import itemgetter
from typing import Any

import pandas as pd

from crowdjury.engines.leaderboard import Goal, next_tasks
from crowdjury.errors import UserError
from crowdjury.kinds.comparison.about_answers import category_field
from crowdjury.kinds.comparison.layout import lay_out
from crowdjury.kinds.comparison.next_pairs import next_pairs
from crowdjury.kinds.kind import Suggestion
from crowdjury.model.fields import item_name, plain, root, stem, twin_fields
from crowdjury.model.judgement import Judgement
from crowdjury.model.policy import QuestionPolicy
from crowdjury.model.questions import Question
from crowdjury.model.tasks import Id

Fields = dict[str, Any]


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
    named = bool(policy.left_item) and policy.per_task is not False
    if named and catalogue.has_authors and (layout.per_task or not judgement.data):
        return _for_leaderboard(judgement, question, catalogue, layout.sides, open_tasks, count, top)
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


def _for_leaderboard(
    judgement: Judgement,
    question: Question,
    catalogue: "Catalogue",
    sides: pd.DataFrame,
    open_tasks: Collection[Id],
    count: int,
    top: int | None,
) -> list[Suggestion]:
    """Two models meet once on each prompt that both have answered. The groups take turns."""
    offered, found = catalogue.answers(), []
    prompts = [catalogue.prompt_of(judgement.data[task]) for task in sides.index]
    votes = judgement.tasks[judgement.tasks["question"] == question.name].set_index("task")["votes"]
    tasks = sides.assign(prompt=prompts, votes=votes.reindex(sides.index), pending=sides.index.isin(open_tasks))
    pairs = judgement.pairs[judgement.pairs["question"] == question.name]
    for group in offered["group"].unique():
        own = offered[offered["group"].isin([group])]
        known = pairs if group is None else pairs[pairs["group"] == group]
        for turn, (prompt, left, right, gain, _) in enumerate(
            next_tasks(own, tasks, known, Goal(top), count).to_numpy()
        ):
            found.append((turn, Suggestion(left, right, group, gain, catalogue.task_on(prompt, left, right))))
    return [suggestion for _, suggestion in sorted(found, key=itemgetter(0))[:count]]


class Catalogue:
    """What each item shows, so that new tasks can be built from it.

    An item is kept under each of its contexts: the group, and what is shown besides the two sides, such as a prompt.
    """

    def __init__(self, question: Question, policy: QuestionPolicy, data: Iterable[Mapping[str, Any]]) -> None:
        if not (question.left and question.right):
            raise UserError(f"The labeling config does not say which two objects {question.name!r} compares.")
        if question.left.template and not (policy.left_item and policy.right_item):
            raise UserError(f"Each side of {question.name!r} shows several fields. Set left_item and right_item.")
        data = list(data)
        self._shown = question.left.field
        self._name, self._group = policy.left_item or self._shown, policy.group
        # Fields that come in twins, such as left_title and right_title, belong to their side's item.
        self._twins = dict(twin_fields(sorted({key for row in data for key in row})))
        self._twins |= zip(question.left.fields, question.right.fields, strict=False)
        self._twins |= {policy.left_item: policy.right_item} if policy.left_item and policy.right_item else {}
        keys = {key for row in data for key in row}
        beside = [shown.field for shown in question.context if not shown.is_serial]
        shared = dict.fromkeys(
            [*(key for key in beside if {key, root(key)} & keys or not data), *filter(None, [policy.group])]
        )
        self._shared = [field for field in shared if field not in {*self._twins, *self._twins.values()}]
        self._category = category_field(sorted(keys))  # it goes with its prompt, though it is not shown
        self._nested = [field for field in (self._shown, *self._shared) if field not in keys and root(field) in keys]
        self._contexts: dict[tuple[Any, ...], Fields] = {}
        self._items: dict[str, dict[tuple[Any, ...], Fields]] = defaultdict(dict)  # under the left side's names
        self._built: set[tuple[Any, ...]] = set()
        for row in data:
            left = {field: row[field] for field in self._twins if field in row}
            right = {field: row[twin] for field, twin in self._twins.items() if twin in row}
            if self._name in left and self._name in right:
                context = self._register(left, row)
                self._register(right, row)
                self._built.add((context, frozenset(item_name(side[self._name]) for side in (left, right))))

    @property
    def varies(self) -> bool:
        """Whether tasks differ in more than their items."""
        return len(self._contexts) > 1

    @property
    def has_authors(self) -> bool:
        """Whether items are models: each is named apart from what it shows, and one has answered several prompts."""
        shown = ({item_name(each.get(self._shown)) for each in item.values()} for item in self._items.values())
        return self._name != self._shown and any(len(texts) > 1 for texts in shown)

    def answers(self) -> pd.DataFrame:
        """The `prompt`, `model` and `group` of every answer."""
        rows = [
            (context, name, self._group and self._group_of(self._contexts[context]))
            for name, item in self._items.items()
            for context in item
        ]
        return pd.DataFrame(rows, columns=["prompt", "model", "group"], dtype=object)

    def prompt_of(self, row: Mapping[str, Any]) -> tuple[str, ...]:
        return tuple(item_name(row.get(field)) or "" for field in self._shared)

    def add(self, entry: str | Mapping[str, Any]) -> tuple[str, str | None]:
        """Add a new item: what is shown, or fields named after either side or neither. Returns its name and group."""
        entry = {self._shown: entry, self._name: entry} if isinstance(entry, str) else entry
        given = {plain(key): value for key, value in entry.items()}
        fields = {}
        for left, right in self._twins.items():
            names = [name for name in (plain(left), plain(right), stem(left, right)) if name and name in given]
            if names:
                fields[left] = given[names[0]]
            elif left in (self._shown, self._name):
                raise UserError(f"An item lacks {left!r}. It has {', '.join(map(repr, entry))}: rename one of them.")
        only = next(iter(self._contexts.values())) if len(self._contexts) == 1 else {}
        shared = only | {field: given[plain(field)] for field in self._shared if plain(field) in given}
        if missing := [field for field in self._shared if field not in shared]:
            raise UserError(f"Each item needs {missing[0]!r} too. List the items as a table or JSON with that field.")
        if (category := category_field(entry)) and category not in self._twins:
            shared[self._category or category] = entry[category]
        self._register(fields, shared)
        return str(item_name(fields[self._name])), self._group_of(shared)

    def task(self, left: str, right: str, group: str | None, per_task: bool) -> Fields | None:
        """A new task's data. With `per_task`, only a prompt that both have answered and not yet met on will do."""
        pair = frozenset((left, right))
        in_group = [key for key in self._items[left] if group is None or self._group_of(self._contexts[key]) == group]
        common = [key for key in in_group if key in self._items[right]]
        choices = [key for key in common if (key, pair) not in self._built] if per_task else common or in_group
        if not choices:
            return None
        self._built.add((choices[0], pair))
        return self.task_on(choices[0], left, right)

    def task_on(self, context: tuple[str, ...], left: str, right: str) -> Fields:
        if self._nested or self._shown not in next(iter(self._items[left].values()), {}):
            field = next(iter(self._nested), self._shown)
            raise UserError(f"Tasks cannot be built around the nested field {field!r}. Create them yourself.")
        other = self._items[right].get(context) or next(iter(self._items[right].values()))
        return self._contexts[context] | self._items[left][context] | {self._twins[key]: other[key] for key in other}

    def _register(self, item: Fields, row: Mapping[str, Any]) -> tuple[Any, ...]:
        kept = [*self._shared, *filter(None, [category_field(row)])]
        shared, context = {field: row[field] for field in kept if field in row}, self.prompt_of(row)
        self._contexts.setdefault(context, shared)
        self._items[str(item_name(item[self._name]))].setdefault(context, item)
        return context

    def _group_of(self, shared: Fields) -> str | None:
        if self._group:
            return item_name(shared.get(self._group))
        return " | ".join(item_name(shared.get(field)) or "" for field in self._shared) or None
