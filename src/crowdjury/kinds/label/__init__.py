"""One class out of several: a Choices control with one choice ticked."""
