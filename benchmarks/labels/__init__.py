"""Benchmarks of the label engines. docs/benchmarks-labels.md has their current figures."""
