"""Others' servers, unpacked into the cache. Installed, each would start as a system service."""

import os
import re
import subprocess
import tempfile
from collections.abc import Sequence
from pathlib import Path

from .console import Step
from .packages import TOOLS, apt, run_apt
from .paths import LOGS

RESOLVERS = ("unbound", "bind9")
BENCHED = ("knot", "pdns-server", "pdns-recursor", "dnsmasq-base")
FOR_LONG_TESTS = ("systemd-resolved", "docker.io")
# For each package: a command that works once it is whole, and what else goes into its folder.
PACKAGES = {
    "unbound": (("unbound", "-V"), ()),
    "bind9": (("named", "-v"), ()),
    "knot": (("knotd", "-V"), ()),
    "pdns-server": (("pdns_server", "--help"), ("pdns-backend-pgsql",)),
    "pdns-recursor": (("pdns_recursor", "--version"), ()),
    "dnsmasq-base": (("dnsmasq", "--version"), ()),
    "systemd-resolved": (("systemd-resolved", "--version"), ("libsystemd-shared",)),
    "docker.io": (("dockerd", "--version"), ("containerd", "runc")),
}


def unpack(packages: Sequence[str]) -> None:
    # An upgrade of the system's libraries can break one that used to work.
    if not (broken := [package for package in packages if not _works(package)]):
        return
    run_apt("apt-get update")
    step, libraries = Step(f"Unpacking {', '.join(broken)}", LOGS / "peers.log"), []
    TOOLS.mkdir(parents=True, exist_ok=True)
    for package in broken:
        with tempfile.TemporaryDirectory() as scratch:
            step.run(["apt-get", "download", package, *PACKAGES[package][1]], Path(scratch))
            for archive in Path(scratch).glob("*.deb"):
                step.run(["dpkg-deb", "--extract", archive, TOOLS / package])
                depends = subprocess.check_output(["dpkg-deb", "-f", archive, "Depends"], text=True)
                libraries += [
                    name
                    for name in depends.strip().split(", ")
                    if re.match(r"lib|\S+-libs", name)
                    and name.split()[0] not in PACKAGES[package][1]
                ]
    apt(libraries)


def command(package: str) -> list[str | Path]:
    """The package's program, with the libraries that were unpacked beside it."""
    folder = TOOLS / package
    programs = (path for path in folder.rglob(PACKAGES[package][0][0]) if path.is_file())
    program = next((path for path in programs if path.parent.name in ("sbin", "systemd")), folder)
    libraries = os.pathsep.join(map(str, folder.glob("usr/lib/*/systemd")))
    return ["env", f"LD_LIBRARY_PATH={libraries}", program]


def _works(package: str) -> bool:
    tried = [*command(package), PACKAGES[package][0][1]]
    return not subprocess.run(tried, capture_output=True, check=False).returncode
