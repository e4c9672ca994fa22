"""Choose the rows of one page."""

from dataclasses import dataclass
from typing import NamedTuple

from crowdjury.readmodel.digest import Result


@dataclass(frozen=True)
class Query:
    """A list's filters, order and page."""

    sort: str
    descending: bool = False
    status: str = ""
    trait: str = ""
    page: int = 1

    def arguments(self, **changes: object) -> dict[str, object]:
        """For a link to the first page of this list, as changed."""
        order = "desc" if self.descending else "asc"
        return {"status": self.status, "trait": self.trait, "sort": self.sort, "order": order} | changes


class Window(NamedTuple):
    page: int
    pages: int
    total: int
    positions: range


def window(total: int, page: int, size: int) -> Window:
    """A page past the end gives the last one: lists shrink while somebody reads them."""
    pages = max(-(-total // size), 1)
    page = min(max(page, 1), pages)
    return Window(page, pages, total, range((page - 1) * size, min(page * size, total)))


def page_of(result: Result, listing: str, page: int, size: int, descending: bool = False) -> tuple[Window, list[int]]:
    extent = result.extents[listing]
    shown = window(extent.size, page, size)
    positions = [extent.sorted - 1 - at if descending and at < extent.sorted else at for at in shown.positions]
    return shown, result.listed(listing, positions)


def first(result: Result, listing: str, size: int, descending: bool = False) -> list[int]:
    return page_of(result, listing, 1, size, descending)[1]
