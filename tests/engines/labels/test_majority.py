import pandas as pd
import pytest

from crowdjury.engines.labels import infer_labels

VOTES = pd.DataFrame(
    {"task": [1, 1, 1, 2, 2], "worker": ["ann", "bob", "cy", "ann", "cy"], "label": ["a", "a", "b", "a", "b"]}
)


def test_confidence_is_the_share_of_votes_after_one_more_is_spread_over_the_classes():
    result = infer_labels(VOTES, "majority")
    assert result.tasks["confidence"].tolist() == pytest.approx([2.5 / 4, 1.5 / 3])
    assert (result.weights["weight"] == 1).all()


def test_accuracy_is_agreement_with_the_verdict_and_a_tie_gives_half_credit():
    assert infer_labels(VOTES, "majority").workers["accuracy"].to_dict() == {"bob": 1, "ann": 0.75, "cy": 0.25}


def test_gold_corrects_the_accuracy_of_those_who_voted_on_it():
    workers = infer_labels(VOTES, "majority", gold={1: "b"}).workers
    assert workers["accuracy"].to_dict() == {"cy": 0.75, "ann": 0.25, "bob": 0}
