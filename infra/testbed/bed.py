"""One test bed: its folder, settings, secrets and addresses."""

import ipaddress
import json
import os
import secrets
import socket
from collections import defaultdict
from functools import cached_property
from pathlib import Path

from .console import StepFailed
from .paths import IS_ROOT

DOMAIN = "pq.example."
SERVERS = ("root", "parent", "children")
RECURSORS = ("resolver", "strict")
# Each may be given to `up` as PQDNS_NAME, and is then remembered.
DEFAULTS = {
    "NETWORK": "127.53.0",
    "WEB_PORT": "8053",
    "IPV6_PORT": "5303",
    "ROOT_ALGORITHM": "p256",
    "PARENT_ALGORITHM": "p256",
    "SIGNATURE_DAYS": "14",
    "CHECK_SECONDS": "120",
    "LOOKUPS_PER_MINUTE": "1200",
    "PROBES_PER_HOUR": "120",
    "PROBE_POOL": "60",
}
RANGES = {
    "WEB_PORT": range(1024, 65536),
    "IPV6_PORT": range(1024, 65535),
    "SIGNATURE_DAYS": range(2, 366),
    "CHECK_SECONDS": range(10, 3601),
    "LOOKUPS_PER_MINUTE": range(1, 1_000_001),
    "PROBES_PER_HOUR": range(1, 1_000_001),
    "PROBE_POOL": range(1, 301),
}
HOSTS = {
    "root": 1,
    "parent": 2,
    "children": 3,
    "resolver": 10,
    "strict": 12,
    "storage": 20,
    "check": 21,
    "lookup": 22,
    "bench": 23,
    "edge": 24,
    "witness": 25,
}
ROLES = (*SERVERS, "signer", "webapp", "edge", "grafana")
SECRETS = (*ROLES, "postgres", "redis", "api", "django", "vault", "token", "cookie", "runs")
DNS_PORT, BACKEND_PORT, API_PORT, POSTGRES_PORT, REDIS_PORT = 53, 5380, 5381, 5453, 6353
BEACON_PORT = 5443
# IPv6 has a single loopback address, so there each server has a port of its own.
OVER_IPV6 = ("children", "resolver")
# A Unix socket's path holds 107 bytes, and the longest of ours adds 45 to the folder's.
MAX_FOLDER_BYTES = 60


class Bed:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.run, self.logs = folder / "run", folder / "logs"
        self.root_hints, self.trust_anchor = folder / "root.hints", folder / "root.ds"
        self.settings = DEFAULTS | self._load("settings.json")

    def create(self) -> None:
        """Makes what is missing, and takes in the settings of the environment."""
        if len(os.fsencode(self.folder)) > MAX_FOLDER_BYTES:
            raise StepFailed(
                f"{self.folder} is too long a path for sockets; set PQDNS_DATA to a shorter one"
            )
        given = {name: os.environ.get(f"PQDNS_{name}", "").strip() for name in DEFAULTS}
        chosen = self._load("settings.json") | {name: text for name, text in given.items() if text}
        self.settings = DEFAULTS | chosen
        _check(self.settings)

        self.folder.mkdir(parents=True, exist_ok=True)
        # Resolvers that run as other users read the hints and the anchor; the rest is closed.
        self.folder.chmod(0o711 if IS_ROOT else 0o755)
        for private in (self.run, self.logs):
            private.mkdir(mode=0o700, exist_ok=True)
        kept = self._load("secrets.json")
        if not kept and (self.folder / "postgres").exists():
            raise StepFailed(
                f"{self.folder}/secrets.json is gone, and the keys cannot be read without it. "
                f"Restore it, or remove {self.folder} to start afresh."
            )
        if not kept.keys() >= set(SECRETS):
            self._save("secrets.json", {name: secrets.token_hex(32) for name in SECRETS} | kept)

    def remember_settings(self) -> None:
        changed = {
            name: value for name, value in self.settings.items() if value != DEFAULTS.get(name)
        }
        self._save("settings.json", changed)

    @cached_property
    def secrets(self) -> dict[str, str]:
        # Data of an earlier release lacks some until the next `up`.
        return defaultdict(str, self._load("secrets.json"))

    @property
    def url(self) -> str:
        return f"http://127.0.0.1:{self.settings['WEB_PORT']}"

    def address(self, host: str) -> str:
        return f"{self.settings['NETWORK']}.{HOSTS[host]}"

    def public(self, server: str) -> list[tuple[str, int]]:
        """Where the edge listens for a server."""
        places = [(self.address(server), DNS_PORT)]
        if server in OVER_IPV6 and _has_ipv6():
            places.append(("::1", int(self.settings["IPV6_PORT"]) + OVER_IPV6.index(server)))
        return places

    def _load(self, name: str) -> dict[str, str]:
        path = self.folder / name
        try:
            return dict(json.loads(path.read_text())) if path.exists() else {}
        except ValueError as error:
            raise StepFailed(f"{path} is not valid JSON: {error}") from None

    def _save(self, name: str, values: dict[str, str]) -> None:
        partial = self.folder / f"{name}.partial"
        partial.touch(mode=0o600)
        with partial.open("w") as file:
            json.dump(values, file, indent=2)
            file.flush()
            os.fsync(file.fileno())
        partial.replace(self.folder / name)


def _has_ipv6() -> bool:
    try:
        socket.create_server(("::1", 0), family=socket.AF_INET6).close()
    except OSError:
        return False
    return True


def _check(settings: dict[str, str]) -> None:
    for name, allowed in RANGES.items():
        if not (settings[name].isdecimal() and int(settings[name]) in allowed):
            limits = f"from {allowed[0]} to {allowed[-1]}"
            raise StepFailed(f"PQDNS_{name} must be a number {limits}, not {settings[name]!r}")
    try:
        is_loopback = ipaddress.IPv4Address(f"{settings['NETWORK']}.1").is_loopback
    except ValueError:
        is_loopback = False
    if not is_loopback:
        raise StepFailed(f"PQDNS_NETWORK must look like 127.53.0, not {settings['NETWORK']!r}")
