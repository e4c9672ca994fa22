"""Finding wrong labels, beside cleanlab."""
