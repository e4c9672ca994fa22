"""A project is worked on while its services fail. docs/benchmarks.md has the method."""
