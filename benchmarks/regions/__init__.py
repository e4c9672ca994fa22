"""Spans and boxes: F1 beside the majority, calibration, the votes that adaptive overlap saves, and speed."""
