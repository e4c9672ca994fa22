"""Votes in from exports and tables; verdicts out as tables and training files."""
