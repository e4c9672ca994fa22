"""A user's table, and the helpers for reading one that the importers and the kinds share."""
