"""Benchmarks of the rating engine. docs/methods-ratings.md has the figures."""
