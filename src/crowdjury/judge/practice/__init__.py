"""Practice for newcomers: which tasks they get, and what their answers show."""
