"""Benchmarks of several choices, taxonomies and orders."""
