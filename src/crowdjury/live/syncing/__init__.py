"""One pass over one project: read what changed, judge it, and write what differs."""
