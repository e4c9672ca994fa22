"""A reverse proxy on loopback, for path prefixes, TLS, and the faults that Label Studio cannot be made to show."""

import ssl
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import requests

_HOP_HEADERS = {"connection", "content-length", "content-encoding", "transfer-encoding", "host"}


class Proxy(ThreadingHTTPServer):
    """`fault(request)` sees every request first. It may block, change the headers, or return a status to answer."""

    def __init__(self, target, prefix="", certificate=None):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.target, self.prefix, self.fault, self.seen = target, prefix, None, []
        self.url = f"http{'s' if certificate else ''}://127.0.0.1:{self.server_port}{prefix}"
        if certificate:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(certificate)
            self.socket = context.wrap_socket(self.socket, server_side=True)

    def __enter__(self):
        threading.Thread(target=self.serve_forever, kwargs={"poll_interval": 0.05}, daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    HANG_UP = 0

    @property
    def is_write(self):
        return self.command != "GET" and "/token/" not in self.path

    def forward(self):
        proxy = self.server
        body = self.body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        proxy.seen.append((self.command, self.path))
        status = proxy.fault(self) if proxy.fault else None
        if status == self.HANG_UP:
            return
        if status or not self.path.startswith(proxy.prefix):
            self.answer(status or 404, {"Location": proxy.target + self.path} if status == 307 else {}, b"")
            return
        headers = {name: value for name, value in self.headers.items() if name.lower() not in _HOP_HEADERS}
        url = proxy.target + self.path.removeprefix(proxy.prefix)
        reply = requests.request(self.command, url, headers=headers, data=body, allow_redirects=False, timeout=120)
        self.answer(reply.status_code, reply.headers, reply.content)

    do_GET = do_POST = do_PATCH = do_DELETE = forward

    def answer(self, status, headers, body):
        with suppress(OSError):  # the caller may have given up, or been killed
            self.send_response_only(status)
            for name, value in headers.items():
                if name.lower() not in _HOP_HEADERS:
                    self.send_header(name, value)
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)
