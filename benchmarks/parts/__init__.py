"""Answers about a region or an item, and choices that differ from task to task."""
