"""What the kinds `spans` and `boxes` share. It is no kind of its own."""
