"""A project is worked on while its services fail. docs/figures/speed.md has the method."""
