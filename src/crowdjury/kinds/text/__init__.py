"""Typed text: a transcript, a short answer, or free writing such as a caption."""
