"""Make, of any kind, that kind asked of each part."""

from functools import cache, partial

import numpy as np
from msgspec import json

from crowdjury import kinds
from crowdjury.engines.regions.geometry import Shape, partners
from crowdjury.kinds.engine import Engine
from crowdjury.kinds.kind import Kind
from crowdjury.kinds.parts.codec import PartsCodec
from crowdjury.kinds.parts.engine import ItemsEngine, PartsEngine
from crowdjury.kinds.parts.places import ItemsCodec, inner_question, unlabelled
from crowdjury.kinds.parts.view import PartsView
from crowdjury.kinds.regions.codec import RegionsCodec, f1_distance
from crowdjury.kinds.regions.scale import shape_for
from crowdjury.model.questions import Question


@cache
def for_each_part(inner: Kind, regions_kind: str) -> Kind:
    codec, engine = places_of(regions_kind)
    return Kind(
        kinds.PARTS,
        PartsCodec(inner.codec, codec),
        f1_distance(partial(_distance, inner, codec.shape)),
        PartsEngine(inner.engine, engine, codec, inner.codec.meta_columns),
        PartsView(inner, codec.shape),
    )


def places_of(regions_kind: str) -> tuple[RegionsCodec, Engine]:
    """What reads the parts' places, and what judges them. Without a kind of regions, they are a list's items."""
    if not regions_kind:
        return (items := ItemsCodec()), ItemsEngine(items)
    regions = kinds.named(regions_kind)
    assert isinstance(regions.codec, RegionsCodec)
    return regions.codec, regions.engine


def _distance(inner: Kind, shape: Shape, question: Question, one: np.ndarray, other: np.ndarray) -> np.ndarray:
    """1 - F1: the share of both answers' parts that have no partner at their place with an answer that agrees."""
    numbers: dict[tuple[str, str], int] = {}
    back = [numbers.setdefault(pair, len(numbers)) for pair in zip(one, other, strict=True)]
    sizes, owners, ours, theirs = np.zeros(len(numbers)), [], [], []
    for texts, number in numbers.items():
        left, right = map(json.decode, texts)
        sizes[number] = len(left) + len(right)
        for at, to in partners(shape_for(shape, question), unlabelled(left), unlabelled(right)).items():
            owners.append(number)
            ours.append(left[at]["label"])
            theirs.append(right[to]["label"])
    hits = np.bincount(np.array(owners, int), inner.agree(inner_question(question), ours, theirs), len(numbers))
    return ((sizes - 2 * hits) / np.maximum(sizes, 1))[back]
