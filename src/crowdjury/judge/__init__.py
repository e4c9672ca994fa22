"""From annotations to verdicts, the same way for a live project and for a file. No I/O."""
