"""A number on a scale: a Rating or a Number control."""
