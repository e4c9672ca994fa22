"""What a leaderboard's page shows besides the order: each two models, the categories, ratings, and what sways votes."""

from collections.abc import Iterable
from typing import Any

from crowdjury.model.fields import item_name
from crowdjury.model.leaderboard import Leaderboard
from crowdjury.readmodel.result import AMONG, Result, Row

ALL_PAIRS = 10  # among more models than this, each is set only against the next


def find(result: Result, question: int) -> Leaderboard | None:
    name = result.summary.questions[question].question.name
    return next((board for board in result.summary.leaderboards if board.question == name), None)


def sections(result: Result, board: Leaderboard, group: Row) -> dict[str, Any]:
    """For the models in the group's `entries`."""
    rows, name = [row["row"] for row, _ in group["entries"]], item_name(group["group"])
    only_next = group["size"] > ALL_PAIRS
    wanted = f"WHERE winner_row {AMONG}{' AND loser_row = winner_row + 1' * only_next} ORDER BY row"
    categories = (((each.category, each.prompts), each) for each in board.categories if each.group == name)
    means = (((each.question, each.option), each) for each in board.means if each.group == name)
    return {
        "pairs": result.select("pairs", wanted, rows),
        "only_next": only_next,
        "categories": _columns(categories),
        "reversed": {(each.category, each.winner) for each in board.reversals if each.group == name},
        "means": _columns(means),
    }


def _columns(cells: Iterable[tuple[Any, Any]]) -> dict[Any, dict[str, Any]]:
    """Each column's cells, by model."""
    columns: dict[Any, dict[str, Any]] = {}
    for column, cell in cells:
        columns.setdefault(column, {})[cell.item] = cell
    return columns
