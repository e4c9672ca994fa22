"""Spans in the turns of a dialogue."""
