"""Makes sure that the services can have their ports."""

import re
import subprocess
from collections.abc import Iterable
from pathlib import Path

from .console import Step, StepFailed
from .layout import DNS_PORT
from .packages import as_root
from .paths import IS_ROOT, LOGS
from .services import Service

# What `ss` calls a socket that takes every IPv4 address, or every IPv6 one.
EVERY_IPV4, EVERY_IPV6 = ("0.0.0.0", "*"), ("[::]", "*")
FIRST_FREE_PORT = Path("/proc/sys/net/ipv4/ip_unprivileged_port_start")


def check_free(services: Iterable[Service]) -> None:
    owners = {place: service.name for service in services for place in service.sockets}
    listed = subprocess.run(["ss", "-Hlntup"], capture_output=True, text=True, check=True).stdout
    for line in listed.splitlines():
        taken_address, _, taken_port = line.split()[4].rpartition(":")
        for (address, port), service in owners.items():
            clashing = (f"[{address}]", *EVERY_IPV6) if ":" in address else (address, *EVERY_IPV4)
            if int(taken_port) == port and taken_address in clashing:
                process = re.search(r'"([^"]+)",pid=(\d+)', line)
                holder = f"{process[1]} (process {process[2]})" if process else "another program"
                way_out = _way_out(service, address, taken_address)
                raise StepFailed(
                    f"{service} needs port {port} on {address}, but {holder} listens on "
                    f"{taken_address}:{port}. Stop it, or {way_out}."
                )


def _way_out(service: str, address: str, taken_address: str) -> str:
    if ":" in address:
        return "choose other ports for IPv6: PQDNS_IPV6_PORT=5313 ./testbed up"
    if service == "web":
        return "choose another port: PQDNS_WEB_PORT=8054 ./testbed up"
    if taken_address in EVERY_IPV4:
        return "have it listen on its own addresses only"
    return "choose other addresses: PQDNS_NETWORK=127.53.1 ./testbed up"


def grant_dns_port(program: Path) -> None:
    """A delegation cannot name a port, so the edge must have 53."""
    if IS_ROOT or int(FIRST_FREE_PORT.read_text()) <= DNS_PORT:
        return
    if not subprocess.run(["getcap", program], capture_output=True, check=True).stdout:
        grant: list[str | Path] = ["setcap", "cap_net_bind_service=+ep", program]
        command = as_root(grant, "to let the edge listen on port 53")
        Step("Granting port 53", LOGS / "setcap.log").run(command)
