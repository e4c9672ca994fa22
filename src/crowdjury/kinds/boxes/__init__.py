"""Rectangles on an image, each with a label: RectangleLabels, or Rectangle with Labels."""
