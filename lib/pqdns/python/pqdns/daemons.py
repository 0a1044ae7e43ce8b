"""Runs someone else's DNS server for a while, on loopback."""

import socket
import subprocess
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from .errors import NoAnswer
from .servers import Server

LOOPBACK = "127.0.0.1"
START_SECONDS = 30
STOP_SECONDS = 5
LOG_LINES_SHOWN = 10


def free_server() -> Server:
    """A port on loopback that is free for both UDP and TCP."""
    while True:
        with (
            socket.create_server((LOOPBACK, 0)) as tcp,
            socket.socket(type=socket.SOCK_DGRAM) as udp,
        ):
            try:
                udp.bind(tcp.getsockname())
            except OSError:
                continue
            return Server(*tcp.getsockname())


@contextmanager
def daemon(command: Sequence[str | Path], server: Server, folder: Path) -> Iterator[None]:
    """Enters once it listens. It runs in `folder`, and logs there."""
    log, deadline = folder / "log", time.monotonic() + START_SECONDS
    with log.open("w") as output:
        # It must not outlive us even if we are killed.
        process = subprocess.Popen(
            ["setpriv", "--pdeathsig", "KILL", *command],
            cwd=folder,
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
        )
    try:
        while not _listens(server):
            if process.poll() is not None or time.monotonic() > deadline:
                end = "\n".join(log.read_text(errors="replace").splitlines()[-LOG_LINES_SHOWN:])
                raise NoAnswer(f"{command[0]} did not start:\n{end}")
            time.sleep(0.05)
        yield
    finally:
        process.terminate()
        try:
            process.wait(STOP_SECONDS)
        except subprocess.TimeoutExpired:
            process.kill()
            process.wait()


def _listens(server: Server) -> bool:
    with socket.socket() as client:
        return client.connect_ex((server.address, server.port)) == 0
