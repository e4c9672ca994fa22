"""What the workers run, and when: the queue, the probes and the jobs."""
