"""What differs between the dashboard and the offline report, and what a view gives back."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple

from markupsafe import Markup

from crowdjury.model.tasks import Id

if TYPE_CHECKING:
    from crowdjury.readmodel.completion import Step

LONGEST_TEXT = 20_000  # characters


class Offer(NamedTuple):
    title: str
    address: str
    posts: bool = False  # straight to the preview; otherwise it is a link
    copies: str = ""  # a click copies this, and follows the link only without scripts


@dataclass(frozen=True)
class Site:
    link: Callable[..., str | None]  # a view's name and arguments -> its address, or None if the site lacks it
    studio: Callable[[Id], str | None]  # a task's address in Label Studio
    image: Callable[[str], dict[str, Any] | None]  # a value from a task -> the attributes of an <img> that shows it
    state: Any = None  # a live project's State; a report has none
    act: Callable[[str], str | None] = lambda _: None  # an action's name -> its form, if the reader may act
    project: int | None = None
    # The button for a next step, given the tasks that it is about, if the reader can take it from here.
    button: Callable[["Step", Sequence[Id]], Offer | None] = lambda *_: None
    studio_address: str = ""  # of Label Studio, for the reader
    page_size: int = 50
    groups_per_page: int = 10
    longest_text: int = LONGEST_TEXT


class Page(NamedTuple):
    tab: str
    title: str
    body: Markup
