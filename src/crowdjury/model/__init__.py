"""Plain data that every other package speaks in. Nothing here knows one kind of question from another."""
