"""Gold whose type differs from the votes'."""

import pandas as pd
import pytest

from crowdjury.engines.labels import infer_labels

VOTES = pd.DataFrame({"task": [0, 1], "worker": "ann", "label": ["0", "1"]})


@pytest.mark.parametrize("gold", [{"0": "1"}, {0: 1}])
def test_gold_that_matches_the_votes_only_as_text_is_refused(gold: dict[object, object]) -> None:
    with pytest.raises(ValueError, match="only as text"):
        infer_labels(VOTES, gold=gold)


def test_gold_may_bring_a_new_task_and_class() -> None:
    assert infer_labels(VOTES, gold={7: "2"}).tasks.loc[7, "label"] == "2"
