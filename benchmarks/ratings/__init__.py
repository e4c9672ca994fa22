"""Benchmarks of the rating engine. docs/figures/other-kinds.md has the figures."""
