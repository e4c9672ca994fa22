"""What a project gains by starting from an earlier one, and what it risks."""
