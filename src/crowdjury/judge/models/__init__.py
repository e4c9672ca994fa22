"""Models' answers, for every kind: which are evidence, and how good each model is. See docs/models.md."""
