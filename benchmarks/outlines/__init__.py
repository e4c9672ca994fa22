"""Polygons, masks and rotated boxes."""
