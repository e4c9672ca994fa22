"""The live loop: the mirror in Redis, the queue, and the job that keeps Label Studio in step."""
