"""The services of a test bed: what each runs, where it listens, and which secrets it gets."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from . import database
from .bed import (
    API_PORT,
    BACKEND_PORT,
    BEACON_PORT,
    DOMAIN,
    POSTGRES_PORT,
    RECURSORS,
    REDIS_PORT,
    SERVERS,
    Bed,
)
from .forks import AUTH, RECURSOR
from .packages import search_path
from .paths import CHECKOUT, EDGE, ENGINE, VENV

LOOPBACK = "127.0.0.0/8"
COOKIE_SECRET_DIGITS = 32


@dataclass
class Service:
    name: str
    command: list[str | Path]
    environment: dict[str, str] = field(default_factory=dict)
    # Addresses and ports. The first is the one that it serves on.
    sockets: Sequence[tuple[str, int]] = ()
    stop_signal: str = "TERM"


def storage(bed: Bed) -> list[Service]:
    address = bed.address("storage")
    redis = _prefixed(LISTEN=address, REDIS_PORT=REDIS_PORT, REDIS_PASSWORD=bed.secrets["redis"])
    return [
        # INT is PostgreSQL's fast shutdown; TERM would wait for every client.
        Service("postgres", database.server_command(bed), {}, [(address, POSTGRES_PORT)], "INT"),
        Service("redis", [CHECKOUT / "services/redis/start"], redis, [(address, REDIS_PORT)]),
    ]


def servers(bed: Bed) -> list[Service]:
    def powerdns(name: str, service: str, own: dict[str, str]) -> Service:
        address = bed.address(name)
        shared = _prefixed(
            LISTEN=address,
            PORT=BACKEND_PORT,
            ENGINE=ENGINE,
            TRUSTED=LOOPBACK,
            API_PORT=API_PORT,
            API_KEY=bed.secrets["api"],
        )
        start = CHECKOUT / "services" / service / "start"
        return Service(name, [start], shared | own, [(address, BACKEND_PORT), (address, API_PORT)])

    def recursor(name: str, **mode: object) -> Service:
        own = _prefixed(
            **mode,
            ROOT_HINTS=bed.root_hints,
            TRUST_ANCHOR=bed.trust_anchor,
            SOURCE=bed.address(name),
            SERVERS=f"{bed.settings['NETWORK']}.0/30",
        )
        return powerdns(name, "recursor", own)

    port = int(bed.settings["WEB_PORT"])
    web = _django(bed, "webapp") | _prefixed(LISTEN=f"127.0.0.1:{port}")
    return [
        *(powerdns(name, "auth", _database(bed, f"pdns_{name}", name)) for name in SERVERS),
        recursor("resolver"),
        recursor("strict", STRICT=1),
        _edge(bed),
        Service("web", [CHECKOUT / "webapp/start"], web, [("127.0.0.1", port)]),
    ]


def _edge(bed: Bed) -> Service:
    fronts = {name: bed.public(name) for name in ("children", "parent", "root", *RECURSORS)}
    beacon = (bed.address("children"), BEACON_PORT)
    environment = _database(bed, "edge", "edge") | _prefixed(
        **_sources(bed),
        EDGE_NAME="local",
        LISTEN=bed.address("edge"),
        API_PORT=API_PORT,
        API_KEY=bed.secrets["api"],
        COOKIE_SECRET=bed.secrets["cookie"][:COOKIE_SECRET_DIGITS],
        RUNS_KEY=bed.secrets["runs"],
        BEACON_LISTEN=[with_port(*beacon)],
        LISTED=["127.0.0.1", "::1"],
    )
    # Python writes a list of strings as TOML reads one.
    for name, places in fronts.items():
        listen = [with_port(*place) for place in places]
        backend = with_port(bed.address(name), BACKEND_PORT)
        environment |= _prefixed(
            **{f"{name.upper()}_LISTEN": listen, f"{name.upper()}_BACKEND": backend}
        )
    sockets = [
        *(place for places in fronts.values() for place in places),
        beacon,
        (bed.address("edge"), API_PORT),
    ]
    return Service("edge", [CHECKOUT / "services/edge/start"], environment, sockets)


def with_port(address: str, port: int) -> str:
    return f"[{address}]:{port}" if ":" in address else f"{address}:{port}"


def workers(bed: Bed) -> list[Service]:
    start = CHECKOUT / "services/signer-worker/start"
    watching = _django(bed, "webapp") | {"PATH": f"{VENV / 'bin'}{os.pathsep}{search_path()}"}
    return [
        # Every task is safe to cut short, and a slow signature is not worth waiting for.
        Service("worker", [start], signer_environment(bed), stop_signal="KILL"),
        Service("drills", [start, "drills"], signer_environment(bed), stop_signal="KILL"),
        Service("witnesses", [CHECKOUT / "services/witnesses/start"], watching, stop_signal="KILL"),
        Service("scheduler", [start, "scheduler"], _django(bed, "webapp"), stop_signal="KILL"),
    ]


def all_services(bed: Bed) -> list[Service]:
    return [*storage(bed), *servers(bed), *workers(bed)]


def base_environment() -> dict[str, str]:
    """Services get nothing else of the user's environment."""
    folders = [VENV / "bin", AUTH.home, RECURSOR.home, EDGE.parent, "/usr/bin", "/bin"]
    return {"PATH": os.pathsep.join(map(str, folders)), "LANG": "C.UTF-8"}


def signer_environment(bed: Bed) -> dict[str, str]:
    own = _prefixed(VAULT_KEY=bed.secrets["vault"], API_KEY=bed.secrets["api"])
    return _django(bed, "signer") | own | {"DJANGO_SETTINGS_MODULE": "signer.settings"}


def _django(bed: Bed, role: str) -> dict[str, str]:
    addresses = {
        f"{host.upper()}_ADDRESS": bed.address(host) for host in (*SERVERS, *RECURSORS, "edge")
    }
    return _database(bed, role, role) | _prefixed(
        **bed.settings,
        **addresses,
        **_sources(bed),
        ROOT_HINTS=bed.root_hints,
        TRUST_ANCHOR=bed.trust_anchor,
        DOMAIN=DOMAIN,
        URL=bed.url,
        API_PORT=API_PORT,
        BEACON_PORT=BEACON_PORT,
        RUNS_KEY=bed.secrets["runs"],
        SECRET_KEY=bed.secrets["django"],
        REDIS_URL=f"redis://:{bed.secrets['redis']}@{bed.address('storage')}:{REDIS_PORT}/0",
    )


def _sources(bed: Bed) -> dict[str, str]:
    """Where the test bed's own queries come from, so that the edge can count them apart."""
    hosts = {"RECURSOR": "resolver"}
    hosts |= {host.upper(): host for host in ("strict", "check", "lookup", "bench", "witness")}
    return {f"{name}_SOURCE": bed.address(host) for name, host in hosts.items()}


def _database(bed: Bed, role: str, secret: str) -> dict[str, str]:
    return _prefixed(
        DB_HOST=bed.address("storage"),
        DB_PORT=POSTGRES_PORT,
        DB_USER=role,
        DB_PASSWORD=bed.secrets[secret],
    )


def _prefixed(**values: object) -> dict[str, str]:
    return {f"PQDNS_{name}": str(value) for name, value in values.items()}
