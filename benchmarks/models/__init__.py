"""What models save in the adaptive loop."""
