"""What Redis holds: the mirror, the state, the saved result and the locks."""
