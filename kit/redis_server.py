"""A real Redis on a loopback port, which can be stopped and started again."""

import shutil
from contextlib import ExitStack
from pathlib import Path

from redis import Redis, RedisError

from kit.processes import free_port, running, wait_for


class RedisServer:
    def __init__(self, folder: Path) -> None:
        self.folder, self.port, self._stack = folder, free_port(), ExitStack()
        self.url = f"redis://127.0.0.1:{self.port}/0"
        self.client = Redis.from_url(self.url)

    def __enter__(self) -> "RedisServer":
        program = shutil.which("redis-server") or "valkey-server"
        command = [program, "--bind", "127.0.0.1", "--port", str(self.port), "--save", ""]
        self._stack.enter_context(running(command, self.folder / "redis.log"))
        wait_for(self._answers, "Redis", 120)  # a large dump takes that long to load
        return self

    def __exit__(self, *_: object) -> None:
        self._stack.close()

    def _answers(self) -> bool:
        try:
            return bool(self.client.ping())
        except RedisError:
            return False
