"""Gold whose type differs from the votes'."""

import pandas as pd
import pytest

from crowdjury import infer_labels, infer_ranking

VOTES = pd.DataFrame({"task": [0, 1], "worker": "ann", "label": ["0", "1"]})


@pytest.mark.parametrize("gold", [{"0": "1"}, {0: 1}])
def test_gold_that_matches_the_votes_only_as_text_is_refused(gold: dict[object, object]) -> None:
    with pytest.raises(ValueError, match="only as text"):
        infer_labels(VOTES, gold=gold)


def test_gold_may_bring_a_new_task_and_class() -> None:
    assert infer_labels(VOTES, gold={7: "2"}).tasks.loc[7, "label"] == "2"


@pytest.mark.parametrize("slip", [{"left": "1", "winner": "1"}, {"task": "0"}, {"group": "5"}])
def test_ranking_gold_that_matches_the_votes_only_as_text_is_refused(slip: dict[str, str]) -> None:
    row = {"task": 0, "group": 5, "left": 1, "right": 2, "winner": 1}
    with pytest.raises(ValueError, match="only as text"):
        infer_ranking(pd.DataFrame([row | {"worker": "ann"}]), gold=pd.DataFrame([row | slip]))
