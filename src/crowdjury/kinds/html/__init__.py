"""Spans in a page of HTML."""
