"""Votes in, from exports and tables."""
