"""What to ask for next, given a result and a policy. No I/O."""
