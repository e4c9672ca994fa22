"""A list put in order, or sorted into buckets: a Ranker control."""
