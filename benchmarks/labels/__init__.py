"""Benchmarks of the label engines. docs/figures/labels.md has their current figures."""
