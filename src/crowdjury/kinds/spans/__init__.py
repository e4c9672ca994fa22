"""Stretches of a text, each with a label: a Labels control on a Text."""
