"""Knot and stock PowerDNS, serving the same signed zones as the test bed."""

import os
import re
import shutil
import subprocess
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from .._native import InputError
from ..daemons import daemon, free_server
from ..errors import NoAnswer
from ..lookup import Question, ask
from ..servers import Server
from .dnsperf import BUFFER

LOAD_SECONDS = 600
NEEDS_A_TEST_BED = "it runs beside a local test bed: ./testbed run pqdns bench NAME"


def setting(name: str) -> str:
    if not (value := os.environ.get(f"PQDNS_{name}")):
        raise InputError(f"PQDNS_{name} is not set; {NEEDS_A_TEST_BED}, while that is up")
    return value


def stock_powerdns() -> Path:
    return Path(setting("STOCK_POWERDNS"), "usr/sbin/pdns_server")


def versions() -> dict[str, str]:
    """Also finds what is missing, before any work is done."""
    commands = {
        "dnsperf": ("dnsperf", "-h"),
        "knot": ("knotd", "-V"),
        "powerdns": (str(stock_powerdns()), "--version"),
    }
    found = {}
    for name, command in commands.items():
        if not shutil.which(command[0]):
            raise InputError(f"{command[0]} is not installed; {NEEDS_A_TEST_BED}")
        done = subprocess.run(command, capture_output=True, text=True, check=False)
        found[name] = "".join(re.findall(r"\d+\.\d+\.\d+", done.stdout + done.stderr)[:1])
    return found


@contextmanager
def knot(files: Mapping[str, Path], folder: Path) -> Iterator[Server]:
    server, zones = (
        free_server(),
        "".join(f"  - domain: {z}\n    file: {f}\n" for z, f in files.items()),
    )
    folder.mkdir()
    (folder / "knot.conf").write_text(f"""\
server:
  listen: {server.address}@{server.port}
  rundir: {folder}
  udp-max-payload: {BUFFER}
database:
  storage: {folder}
acl:
  - id: local
    address: 127.0.0.0/8
    action: transfer
template:
  - id: default
    acl: local
    journal-content: none
zone:
{zones}""")
    with daemon(["knotd", "-c", "knot.conf"], server, folder):
        wait_for_zones(server, list(files))
        yield server


@contextmanager
def powerdns(zones: list[str], primary: Server, folder: Path) -> Iterator[Server]:
    """It transfers the zones into the test bed's own tables, so both serve the very same rows."""
    server, ours = free_server(), Path(setting("AUTH_CONFIG")).read_text().splitlines()
    settings = {
        "module-dir": next(stock_powerdns().parents[1].glob("lib/*/pdns")),
        "launch": "gpgsql",
        "local-address": server.address,
        "local-port": server.port,
        "socket-dir": folder,
        "write-pid": "no",
        "disable-syslog": "yes",
        "security-poll-suffix": "",
        "secondary": "yes",
        "udp-truncation-threshold": BUFFER,
        # By default it takes 20, and the rest wait unanswered.
        "max-tcp-connections": 2000,
    }
    lines = [f"{name}={value}" for name, value in settings.items()]
    folder.mkdir()
    (folder / "pdns.conf").write_text(
        "\n".join(lines + [line for line in ours if line.startswith("gpgsql-")])
    )
    try:
        for zone in zones:
            # A run that was killed leaves its zones behind.
            _pdnsutil("delete-zone", zone)
            if failure := _pdnsutil(
                "create-secondary-zone", zone, f"{primary.address}:{primary.port}"
            ):
                raise NoAnswer(f"cannot add {zone} to the test bed: {failure}")
        with daemon([stock_powerdns(), f"--config-dir={folder}"], server, folder):
            wait_for_zones(server, zones)
            yield server
    finally:
        for zone in zones:
            _pdnsutil("delete-zone", zone)


def wait_for_zones(server: Server, zones: list[str]) -> None:
    deadline = time.monotonic() + LOAD_SECONDS
    for zone in zones:
        question = Question.from_text(zone, "SOA", tcp=True)
        # The SOA and its signature.
        while len(ask(server, question).message.answer) < 2:
            if time.monotonic() > deadline:
                raise NoAnswer(f"{server} does not serve {zone} signed")
            time.sleep(0.5)


def _pdnsutil(*arguments: str) -> str:
    """Gives the cause if it fails."""
    done = subprocess.run(["pdnsutil", *arguments], capture_output=True, text=True, check=False)
    return (done.stderr.strip() or "pdnsutil failed") if done.returncode else ""
