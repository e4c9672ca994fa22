"""How a kind's answers are read from a spreadsheet."""


class Tables:
    """By default an answer is the text of one cell."""
