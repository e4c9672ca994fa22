"""A webhook and a mail server on loopback, which keep what they are sent."""

import email
import email.policy
import json
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler
from socketserver import BaseRequestHandler, StreamRequestHandler, ThreadingTCPServer
from typing import Any


class Receiver(ThreadingTCPServer):
    daemon_threads = True

    def __init__(self, handler: type[BaseRequestHandler]) -> None:
        super().__init__(("127.0.0.1", 0), handler)
        self.address = f"127.0.0.1:{self.server_address[1]}"
        self.taken: list[Any] = []
        self.paths: list[str] = []  # of every request to a webhook, taken or not
        self.status = 200
        self.answering = threading.Event()  # clear it, and a webhook keeps its callers waiting
        self.answering.set()


class Webhook(BaseHTTPRequestHandler):
    server: Receiver

    def do_POST(self) -> None:
        body, status = json.loads(self.rfile.read(int(self.headers["Content-Length"]))), self.server.status
        self.server.paths.append(self.path)
        self.server.answering.wait()
        if status == 200:
            self.server.taken.append(body)
        self.send_response(status)
        self.end_headers()
        self.wfile.write(b"ok")  # as Slack answers

    def log_message(self, *_: Any) -> None:
        pass


class Mail(StreamRequestHandler):
    """As much of SMTP as a client without a login needs."""

    server: Receiver

    def handle(self) -> None:
        self.wfile.write(b"220 ready\r\n")
        for line in self.rfile:
            if line.upper().startswith(b"DATA"):
                self.wfile.write(b"354 go on\r\n")
                text = b"".join(iter(self.rfile.readline, b".\r\n"))
                self.server.taken.append(email.message_from_bytes(text, policy=email.policy.default))
            self.wfile.write(b"221 bye\r\n" if line.upper().startswith(b"QUIT") else b"250 ok\r\n")


@contextmanager
def receiving(handler: type[BaseRequestHandler] = Webhook) -> Iterator[Receiver]:
    with Receiver(handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield server
        finally:
            server.answering.set()
            server.shutdown()
