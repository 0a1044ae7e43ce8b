"""Lets an image's build, in a closed namespace, fetch packages as this machine does."""

import socket
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from socketserver import BaseRequestHandler, ThreadingTCPServer
from urllib.parse import urlsplit

from ..lab import inside


@contextmanager
def package_proxy(outer):
    """An HTTP proxy on this namespace's loopback. It is open only while images are built."""

    class Relay(BaseRequestHandler):
        def handle(self):
            with suppress(OSError, ValueError), inside(outer):
                method, target, _ = self.request.recv(4096, socket.MSG_PEEK).decode().split(" ", 2)
                url = urlsplit(f"//{target}" if method == "CONNECT" else target)
                with socket.create_connection((url.hostname, url.port or 80)) as far:
                    if method == "CONNECT":
                        self.request.recv(4096)
                        self.request.sendall(b"HTTP/1.1 200 OK\r\n\r\n")
                    with ThreadPoolExecutor(1) as pool:
                        pool.submit(_pour, far, self.request)
                        _pour(self.request, far)

    with ThreadingTCPServer(("127.0.0.1", 0), Relay) as server:
        server.daemon_threads, server.block_on_close = True, False
        server.socket.listen(128)
        threading.Thread(target=server.serve_forever).start()
        try:
            yield f"http://127.0.0.1:{server.server_address[1]}"
        finally:
            server.shutdown()


def _pour(source, sink):
    with suppress(OSError):
        while data := source.recv(1 << 16):
            sink.sendall(data)
    with suppress(OSError):
        sink.shutdown(socket.SHUT_RDWR)
