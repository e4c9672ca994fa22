"""Simulated crowds, the public sets, and how results on them are scored."""
