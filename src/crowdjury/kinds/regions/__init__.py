"""What the kinds `spans`, `boxes` and `segments` share. It is no kind of its own."""
