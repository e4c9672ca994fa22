"""A Ranker's answer is the order of its List's items, or the items in each of its buckets."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd

from crowdjury.engines.orders.distance import distances
from crowdjury.engines.orders.votes import MOST_ITEMS, lay_out
from crowdjury.kinds.codec import Codec, Value
from crowdjury.kinds.control import Control, blank_value
from crowdjury.kinds.kind import Distance, Kind
from crowdjury.kinds.measure import MISORDERED
from crowdjury.kinds.order import training
from crowdjury.kinds.order.answers import DEFAULT, ORDERED, UNPLACED, as_answer, columns, every_id
from crowdjury.kinds.order.engine import OrderEngine
from crowdjury.kinds.order.view import OrderView
from crowdjury.kinds.tables import Tables, result_values
from crowdjury.kinds.training import file_of_pieces, row_per_verdict
from crowdjury.model.ballots import MISFIT
from crowdjury.model.policy import QuestionPolicy
from crowdjury.model.questions import Question
from crowdjury.sheets.sheet import decoded

TOO_LONG = f"with more than {MOST_ITEMS} items"
_NO_ORDER = "no question is an order"


class OrderTables(Tables):
    def read(self, question: Question, cell: str) -> str | None:
        """A cell is a result value, a list of ids, an object of buckets, or ids typed as "b > a > c"."""
        value = decoded(cell.strip())
        if (values := result_values(value)) and (not values[0] or isinstance(values[0].get("ranker"), dict)):
            return KIND.codec.read(question, values)
        if isinstance(value, str) and ">" in value:
            value = [item.strip() for item in value.split(">")]
        return KIND.codec.read(
            question, [{"ranker": {UNPLACED: []} | value if isinstance(value, dict) else {question.name: value}}]
        )


class OrderCodec(Codec):
    types, limits = ("ranker",), (TOO_LONG,)
    tables = OrderTables()

    def configure(self, control: Control, question: Question) -> Question:
        buckets = [each for each in map(Control, control.element.iter()) if each.tag == "bucket"]
        default = next(({DEFAULT: each.get("name")} for each in buckets if each.is_on("default")), {})
        names = tuple(dict.fromkeys(each.get("name") for each in buckets))
        context = (*filter(None, (question.left, question.right)), *question.context)  # a prompt and a list are no pair
        question = replace(question, left=None, right=None, context=context)
        return replace(question, choices=names, attributes=question.attributes | default)

    def read(self, question: Question, values: Sequence[Value]) -> str | None:
        if not isinstance(given := values[-1].get("ranker", {}) if values else {}, dict):
            return None
        if all(column == [] for name, column in given.items() if name != UNPLACED):
            return ""
        if len(given) == 1 and not question.choices:  # with buckets, the editor submits at least two lists
            (order,) = given.values()
            return as_answer(order) if isinstance(order, list) else None
        return None if question.from_config and given.keys() - {UNPLACED, *question.choices} else as_answer(given)

    def write(self, question: Question, answer: str) -> list[Value]:
        if not answer:  # with an empty `ranker`, the editor would show no items at all
            return [blank_value(question, {"ranker": {}})]
        if "" in (given := columns(question, answer)):
            return [{"ranker": {question.name: given[""]}}]
        names = question.choices if DEFAULT in question.attributes else (UNPLACED, *question.choices)
        return [{"ranker": {name: [] for name in names} | given}]

    def interpret(self, question: Question, policy: QuestionPolicy, answers: pd.DataFrame) -> pd.DataFrame:
        """Without a labeling config, most answers say whether the control has buckets."""
        bucketed = np.array([answer.startswith("{") for answer in answers["answer"]], bool)
        too_long = np.array([len(every_id(answer)) > MOST_ITEMS for answer in answers["answer"]], bool)
        misfit = bucketed != (bool(question.choices) or 2 * bucketed.sum() > len(bucketed))
        return answers.assign(reason=answers["reason"].mask(misfit, MISFIT).mask(too_long, TOO_LONG))


def distance(question: Question, one: np.ndarray, other: np.ndarray) -> np.ndarray:
    @cache
    def apart(*pair: str) -> float:
        both = [columns(question, answer) for answer in pair]
        names = dict.fromkeys([*question.choices, *sorted({*both[0], *both[1]} - {UNPLACED})])
        ids = list({item for each in both for column in each.values() for item in column})
        mine, theirs = (np.array([lay_out([each.get(name, []) for name in names], ids)]) for each in both)
        ordered = ORDERED in question.attributes
        return distances((mine[..., 0], mine[..., 1]), (theirs[..., 0], theirs[..., 1]), ordered)[0, 0]

    return np.array([0 if a == b else apart(a, b) for a, b in zip(one, other, strict=True)], float)


KIND = Kind(
    "order",
    OrderCodec(),
    Distance(distance, most_compared=100, measure=MISORDERED),
    OrderEngine(),
    OrderView(),
    {
        "orders.jsonl": row_per_verdict("order", _NO_ORDER, training.order_keys),
        "preferences.jsonl": file_of_pieces("order", _NO_ORDER, training.preferences),
    },
)
