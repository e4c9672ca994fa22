"""What several choices and taxonomies share: an answer is a set of ticked options."""
