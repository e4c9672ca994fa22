"""Paths in a tree of options: a Taxonomy control, or nested Choices."""
