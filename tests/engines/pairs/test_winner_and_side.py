"""Votes that have both a winner and a side."""

import pandas as pd
import pytest

from crowdjury import infer_ranking


@pytest.mark.parametrize(("right", "side"), [("b", "right"), ("b", None), ("a", None)])
def test_a_side_that_contradicts_the_winner_is_refused(right: str, side: str | None) -> None:
    votes = pd.DataFrame({"worker": [1], "left": "a", "right": right, "winner": "a", "side": side})
    with pytest.raises(ValueError, match="clash"):
        infer_ranking(votes)


def test_side_says_who_won_when_an_item_meets_itself() -> None:
    votes = pd.DataFrame({"task": 0, "worker": [1, 2], "left": "a", "right": "a", "winner": "a", "side": "right"})
    assert infer_ranking(votes).tasks["side"].tolist() == ["right"]
