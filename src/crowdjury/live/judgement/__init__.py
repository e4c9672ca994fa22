"""What a live project adds to its votes: the record, the experts, the review and the team. Commands use this too."""
