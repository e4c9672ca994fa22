"""Stretches of a recording, each with a label: Labels on an Audio."""
