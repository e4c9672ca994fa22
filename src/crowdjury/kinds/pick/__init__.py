"""One of a task's own choices, such as the best of several answers."""
