"""What a person can ask crowdjury to do to a project. An action says what it will change, and then does it.

Nothing here prints or prompts. An action holds its project's lock, so a second one waits.
"""
