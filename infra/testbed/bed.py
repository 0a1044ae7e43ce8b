"""A local test bed: its folder, settings, secrets and loopback addresses."""

import ipaddress
import os
import socket
from collections import defaultdict
from functools import cached_property
from pathlib import Path

from . import store
from .console import StepFailed
from .environments import Environments
from .layout import (
    API_PORT,
    BACKEND_PORT,
    COPIED,
    DNS_PORT,
    POSTGRES_PORT,
    RECURSORS,
    REDIS_PORT,
    Front,
    Host,
    Layout,
    Place,
)
from .paths import IS_ROOT
from .settings import SHARED, check_numbers

DOMAIN = "pq.example."
# Each may be given to `up` as PQDNS_NAME, and is then remembered.
DEFAULTS = SHARED | {
    "NETWORK": "127.53.0",
    "WEB_PORT": "8053",
    "IPV6_PORT": "5303",
    "ROOT_ALGORITHM": "p256",
    "SECONDARIES": "0",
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
# The secondary ns2 has .42, .52 and .62.
OF_SECONDARIES = {"parent": 40, "children": 50, "edge": 60}
SOURCES = {"worker": "check", "drills": "check", "web": "lookup", "witnesses": "witness"}
LOOPBACK = "127.0.0.0/8"
# IPv6 has a single loopback address, so there each server has a port of its own.
OVER_IPV6 = ("children", "resolver")
# A Unix socket's path holds 107 bytes, and the longest of ours adds 45 to the folder's.
MAX_FOLDER_BYTES = 60


class Bed:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.run, self.logs = folder / "run", folder / "logs"
        self.root_hints, self.trust_anchor = folder / "root.hints", folder / "root.ds"
        self.settings = DEFAULTS | store.load(folder / "settings.json")

    def create(self) -> None:
        """Makes what is missing, and takes in the settings of the environment."""
        if len(os.fsencode(self.folder)) > MAX_FOLDER_BYTES:
            raise StepFailed(
                f"{self.folder} is too long a path for sockets; set PQDNS_DATA to a shorter one"
            )
        given = {name: os.environ.get(f"PQDNS_{name}", "").strip() for name in DEFAULTS}
        self.settings |= {name: text for name, text in given.items() if text}
        _check(self.settings)

        self.folder.mkdir(parents=True, exist_ok=True)
        # Resolvers that run as other users read the hints and the anchor; the rest is closed.
        self.folder.chmod(0o711 if IS_ROOT else 0o755)
        for private in (self.run, self.logs):
            private.mkdir(mode=0o700, exist_ok=True)
        if not store.load(self.folder / "secrets.json") and (self.folder / "postgres").exists():
            raise StepFailed(
                f"{self.folder}/secrets.json is gone, and the keys cannot be read without it. "
                f"Restore it, or remove {self.folder} to start afresh."
            )
        store.complete_secrets(self.folder)

    def remember_settings(self) -> None:
        changed = {
            name: value for name, value in self.settings.items() if value != DEFAULTS.get(name)
        }
        store.save(self.folder / "settings.json", changed)

    @cached_property
    def secrets(self) -> dict[str, str]:
        # Data of an earlier release lacks some until the next `up`.
        return defaultdict(str, store.load(self.folder / "secrets.json"))

    @property
    def url(self) -> str:
        return f"http://127.0.0.1:{self.settings['WEB_PORT']}"

    def address(self, host: str, secondary: int | None = None) -> str:
        last = OF_SECONDARIES[host] + secondary if secondary else HOSTS[host]
        return f"{self.settings['NETWORK']}.{last}"

    @property
    def environments(self) -> Environments:
        return Environments(self.layout, self.settings, self.secrets)

    @cached_property
    def layout(self) -> Layout:
        primary = self._host((*store.SERVERS, *RECURSORS))
        for port, name in enumerate(OVER_IPV6 * _has_ipv6(), int(self.settings["IPV6_PORT"])):
            primary.fronts[name].listen.append(Place("::1", port))
        secondaries = [self._host(COPIED, 2 + n) for n in range(int(self.settings["SECONDARIES"]))]
        servers = [
            front.backend.address
            for host in (primary, *secondaries)
            for name, front in host.fronts.items()
            if name not in RECURSORS
        ]
        sources = SOURCES | {name: name for name in RECURSORS}
        return Layout(
            DOMAIN,
            self.url,
            primary,
            secondaries,
            redis=Place(self.address("storage"), REDIS_PORT),
            web=Place("127.0.0.1", int(self.settings["WEB_PORT"])),
            sources={service: self.address(host) for service, host in sources.items()},
            root_hints=self.root_hints,
            trust_anchor=self.trust_anchor,
            never_asked=["0.0.0.0/0", "::/0", *(f"!{address}" for address in servers)],
        )

    def _host(self, servers: tuple[str, ...], secondary: int | None = None) -> Host:
        def front(address: str) -> Front:
            sockets, backend = [Place(address, DNS_PORT)], Place(address, BACKEND_PORT)
            return Front(sockets, sockets, backend, Place(address, API_PORT), transfers=backend)

        own = {name: [self.address(name)] for name in ("check", "lookup", "bench", "witness")}
        own["recursor"] = [self.address(name) for name in RECURSORS]
        name = f"ns{secondary}" if secondary else "local"
        return Host(
            name,
            control=Place(self.address("edge", secondary), API_PORT),
            fronts={server: front(self.address(server, secondary)) for server in servers},
            database=Place(self.address("storage"), POSTGRES_PORT),
            trusted=LOOPBACK,
            own=own,
            listed=["127.0.0.1", "::1", *(address for each in own.values() for address in each)],
            folder=self.folder / name,
        )


def _has_ipv6() -> bool:
    try:
        socket.create_server(("::1", 0), family=socket.AF_INET6).close()
    except OSError:
        return False
    return True


def _check(settings: dict[str, str]) -> None:
    check_numbers(settings)
    try:
        is_loopback = ipaddress.IPv4Address(f"{settings['NETWORK']}.1").is_loopback
    except ValueError:
        is_loopback = False
    if not is_loopback:
        raise StepFailed(f"PQDNS_NETWORK must look like 127.53.0, not {settings['NETWORK']!r}")
