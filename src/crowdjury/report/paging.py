"""Choose the rows of one page."""

from typing import NamedTuple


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
