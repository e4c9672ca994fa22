from dataclasses import dataclass

import numpy as np
import pandas as pd
import pytest

from crowdjury.engines.ids import as_index
from crowdjury.engines.lookup import Lookup
from crowdjury.model.parameters import Parameters
from kit.few_tasks import stored


@pytest.mark.parametrize("ids", [["a", "b", "c"], [7, 8, 9], [(1, 2), "x", 2.5], [(1, 2), (1, 3), (2, 2)]])
def test_a_newcomer_gets_the_default(ids):
    lookup = Lookup.of(as_index(ids[:2]), np.array([[1.0, 2], [3, 4]]), default=[8, 9])
    assert lookup[as_index(ids[::-1])].tolist() == [[8, 2, 1], [9, 4, 3]]


def test_everyone_is_new_to_an_empty_lookup():
    assert Lookup.of(np.zeros(0, int), np.zeros(0), default=0.5)[np.array([3, 4])].tolist() == [0.5, 0.5]


@dataclass(frozen=True)
class Learnt:
    skill: Lookup
    by_code: Lookup | None
    usual: float
    classes: tuple[str, ...]


def test_typed_parameters_come_back_from_storage():
    skill, by_code = Lookup.of(pd.Index(["a"]), np.array([0.9]), 0.7), Lookup.of(np.array([5]), np.array([1]))
    back = Parameters(stored(Learnt(skill, by_code, np.float64(0.5), ("cat", "dog")))).shared_as(Learnt)
    assert back.skill[pd.Index(["b", "a"])].tolist() == [0.7, 0.9]
    assert back.by_code[np.array([5, 6])].tolist() == [1, 0]
    assert (back.usual, back.classes) == (0.5, ("cat", "dog"))
