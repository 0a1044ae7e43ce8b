"""Runs the services under supervisord, which starts again any that crashes."""

import configparser
import http.client
import os
import shlex
import signal
import socket
import subprocess
import time
import xmlrpc.client
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

from .bed import Bed
from .console import StepFailed
from .paths import PYTHON
from .services import Service, base_environment

STOP_SECONDS = 30
BOOT_ID = Path("/proc/sys/kernel/random/boot_id")


def launch(bed: Bed, services: Iterable[Service]) -> None:
    """Starts supervisord, and none of the services yet."""
    config = bed.run / "supervisord.conf"
    with config.open("w") as file:
        _configuration(bed, services).write(file)
    with (bed.logs / "supervisord.out").open("w") as output:
        process = subprocess.Popen(
            [PYTHON, "-m", "supervisor.supervisord", "--nodaemon", "--configuration", config],
            cwd="/",
            env=base_environment(),
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            start_new_session=True,
        )
    (bed.run / "session").write_text(f"{process.pid} {BOOT_ID.read_text()}")
    while not processes(bed):
        if process.poll() is not None:
            raise StepFailed(f"supervisord did not start; see {bed.logs}/supervisord.out")
        time.sleep(0.05)


def start(bed: Bed, services: Iterable[Service]) -> None:
    for service in services:
        control(bed).startProcess(service.name, False)


def processes(bed: Bed) -> dict[str, dict[str, Any]]:
    """Empty if supervisord does not run."""
    try:
        return {process["name"]: process for process in control(bed).getAllProcessInfo()}
    except (OSError, http.client.HTTPException, xmlrpc.client.Fault):
        return {}


def stop(bed: Bed) -> bool:
    """Gives whether anything ran."""
    if not (running := _session(bed)):
        return False
    try:
        control(bed).shutdown()
    except xmlrpc.client.Fault:
        pass  # It is shutting down already.
    except OSError:
        # supervisord was killed, and left its services behind.
        _signal(running, signal.SIGINT)
    deadline = time.monotonic() + STOP_SECONDS
    while running := _members(bed):
        if time.monotonic() > deadline:
            _signal(running, signal.SIGKILL)
        time.sleep(0.05)
    (bed.run / "session").unlink(missing_ok=True)
    return True


def control(bed: Bed) -> Any:
    class Connection(http.client.HTTPConnection):
        def connect(self) -> None:
            self.sock = socket.socket(socket.AF_UNIX)
            self.sock.connect(os.fspath(bed.run / "supervisor.sock"))

    class Transport(xmlrpc.client.Transport):
        def make_connection(self, host: object) -> Connection:
            return Connection("localhost")

    return xmlrpc.client.ServerProxy("http://localhost", Transport()).supervisor


def _signal(pids: Iterable[int], number: int) -> None:
    for pid in pids:
        with suppress(ProcessLookupError):
            os.kill(pid, number)


def _members(bed: Bed) -> dict[int, bytes]:
    """The live processes of supervisord's session, with their command lines."""
    found = {}
    with suppress(FileNotFoundError):
        session, _, boot = (bed.run / "session").read_text().partition(" ")
        for entry in Path("/proc").glob("[0-9]*") if boot == BOOT_ID.read_text() else ():
            with suppress(OSError):
                if os.getsid(int(entry.name)) == int(session) and (
                    line := (entry / "cmdline").read_bytes()
                ):
                    found[int(entry.name)] = line
    return found


def _session(bed: Bed) -> dict[int, bytes]:
    # If ours all died, the number may now be a stranger's, whose commands will not name our folder.
    members = _members(bed)
    return (
        members if any(os.fsencode(f"{bed.folder}/") in line for line in members.values()) else {}
    )


def _configuration(bed: Bed, services: Iterable[Service]) -> configparser.RawConfigParser:
    sections: dict[str, dict[str, object]] = {
        "supervisord": {
            "logfile": bed.logs / "supervisord.log",
            "pidfile": bed.run / "supervisord.pid",
            "childlogdir": bed.logs,
            "silent": True,
        },
        "unix_http_server": {"file": bed.run / "supervisor.sock"},
        "rpcinterface:supervisor": {
            "supervisor.rpcinterface_factory": "supervisor.rpcinterface:make_main_rpcinterface"
        },
        "supervisorctl": {"serverurl": f"unix://{bed.run}/supervisor.sock"},
    }
    for order, service in enumerate(services):
        environment = service.environment | {"PQDNS_RUN": str(bed.run / service.name)}
        sections[f"program:{service.name}"] = {
            "command": shlex.join(map(str, service.command)),
            "environment": ",".join(
                f"{name}={_quoted(value)}" for name, value in environment.items()
            ),
            "priority": order,
            "autostart": False,
            "autorestart": True,
            "startretries": 1_000_000,
            "stopsignal": service.stop_signal,
            "killasgroup": True,
            "redirect_stderr": True,
            "stdout_logfile": bed.logs / f"{service.name}.log",
            "stdout_logfile_maxbytes": "10MB",
            "stdout_logfile_backups": 2,
        }
    parser = configparser.RawConfigParser()
    for name, options in sections.items():
        parser[name] = {key: str(value).replace("%", "%%") for key, value in options.items()}
    return parser


def _quoted(value: str) -> str:
    """supervisord knows no escapes, and some values are JSON."""
    return f"'{value}'" if '"' in value else f'"{value}"'
