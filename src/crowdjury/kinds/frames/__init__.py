"""Stretches of a video, by frame, each with a label: TimelineLabels."""
