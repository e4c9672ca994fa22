"""The engine that turns spans of text, or boxes on images, into one set of regions per task."""

from crowdjury.engines.regions.infer import RegionResult, infer_boxes, infer_regions, infer_spans

__all__ = ["RegionResult", "infer_boxes", "infer_regions", "infer_spans"]
