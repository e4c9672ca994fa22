"""Verdicts out, as tables and training files."""
