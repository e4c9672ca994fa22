"""Masks that are painted on an image with a brush."""
