"""Others' DNS servers, unpacked into the cache. Installed, each would start as a system service."""

import re
import subprocess
import tempfile
from collections.abc import Sequence
from pathlib import Path

from .console import Step
from .packages import TOOLS, apt, run_apt
from .paths import LOGS

RESOLVERS = ("unbound", "bind9")
BENCHED = ("knot", "pdns-server")
# For each package: a command that works once it is whole, and what else goes into its folder.
PACKAGES = {
    "unbound": (("unbound", "-V"), ()),
    "bind9": (("named", "-v"), ()),
    "knot": (("knotd", "-V"), ()),
    "pdns-server": (("pdns_server", "--help"), ("pdns-backend-pgsql",)),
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
                    name for name in depends.strip().split(", ") if re.match(r"lib|\S+-libs", name)
                ]
    apt(libraries)


def _works(package: str) -> bool:
    program, option = PACKAGES[package][0]
    path = TOOLS / package / "usr/sbin" / program
    return (
        path.exists()
        and not subprocess.run([path, option], capture_output=True, check=False).returncode
    )
