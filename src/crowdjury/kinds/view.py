"""How a kind's answers look on a page."""


class View:
    """By default an answer is shown as its text."""
