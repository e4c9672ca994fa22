"""Votes against quality, under each way of spending."""
