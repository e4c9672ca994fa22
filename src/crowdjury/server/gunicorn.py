"""Run the app under gunicorn."""

from typing import Any

from gunicorn.app.base import BaseApplication

from crowdjury.server.app import Wsgi


class Server(BaseApplication):
    def __init__(self, hosts: list[str], port: int, app: Wsgi) -> None:
        self.hosts, self.port, self.app = hosts, port, app
        super().__init__()

    def load_config(self) -> None:
        options = {
            "bind": [f"[{host}]:{self.port}" if ":" in host else f"{host}:{self.port}" for host in self.hosts],
            # A webhook has one second, so it must not queue behind a page or a download.
            "workers": 2,
            "threads": 8,
            "keepalive": 0,  # an idle connection would hold up a clean shutdown
            "preload_app": True,
            "graceful_timeout": 10,
            "loglevel": "warning",
            "control_socket_disable": True,
        }
        for name, value in options.items():
            if name in self.cfg.settings:  # the last one is new in gunicorn 25
                self.cfg.set(name, value)

    def load(self) -> Any:
        return self.app
