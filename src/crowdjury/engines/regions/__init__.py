"""The engine that turns spans of text, or boxes on images, into one set of regions per task."""

from crowdjury.engines.regions.infer import (
    RegionParameters,
    RegionResult,
    RegionVerdicts,
    fit,
    infer_boxes,
    infer_regions,
    infer_spans,
    predict,
)

__all__ = [
    "RegionParameters",
    "RegionResult",
    "RegionVerdicts",
    "fit",
    "infer_boxes",
    "infer_regions",
    "infer_spans",
    "predict",
]
