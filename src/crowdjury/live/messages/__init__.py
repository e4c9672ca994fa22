"""Messages to the lead: what is worth one, which have been sent, and sending them."""
