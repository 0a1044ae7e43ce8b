"""The services of a local test bed: what each runs, and where it listens."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from . import postgres
from .bed import Bed
from .forks import AUTH, RECURSOR
from .layout import RECURSORS, Host, Place
from .packages import search_path
from .paths import CHECKOUT, EDGE, VENV

# Every task is safe to cut short, and a slow signature is not worth waiting for.
WORKERS = {
    "worker": ["services/signer-worker/start"],
    "drills": ["services/signer-worker/start", "drills"],
    "witnesses": ["services/witnesses/start"],
    "scheduler": ["services/signer-worker/start", "scheduler"],
    "alerts": ["services/signer-worker/start", "alerts"],
}


@dataclass
class Service:
    name: str
    command: list[str | Path]
    environment: dict[str, str] = field(default_factory=dict)
    # The first is the one that it serves on.
    sockets: Sequence[Place] = ()
    stop_signal: str = "TERM"


def storage(bed: Bed) -> list[Service]:
    layout, redis = bed.layout, bed.environments.of_the_primary()["redis"]
    return [
        # INT is PostgreSQL's fast shutdown; TERM would wait for every client.
        Service("postgres", postgres.server_command(bed), {}, [layout.primary.database], "INT"),
        Service("redis", [CHECKOUT / "services/redis/start"], redis, [layout.redis]),
    ]


def servers(bed: Bed) -> list[Service]:
    layout, told = bed.layout, bed.environments.of_the_primary()
    found = _of_host(layout.primary, told, "", layout.beacon)
    found.append(Service("web", [CHECKOUT / "webapp/start"], told["web"], [layout.web]))
    for host in layout.secondaries:
        found += _of_host(host, bed.environments.of_a_secondary(host), f"{host.name}-")
    return found


def _of_host(
    host: Host, told: dict[str, dict[str, str]], prefix: str, *beacon: Place
) -> list[Service]:
    def service(name: str, folder: str, sockets: list[Place]) -> Service:
        start = CHECKOUT / "services" / folder / "start"
        return Service(prefix + name, [start], told[name], sockets)

    fronts = sorted(host.fronts.items(), key=lambda item: item[0] != "children")
    public = [place for _, front in fronts for place in front.listen]
    return [
        *(
            service(name, "recursor" if name in RECURSORS else "auth", [front.backend, front.api])
            for name, front in host.fronts.items()
        ),
        service("edge", "edge", [*public, *beacon, host.control]),
    ]


def workers(bed: Bed) -> list[Service]:
    told = bed.environments.of_the_primary()
    told["witnesses"]["PATH"] = f"{VENV / 'bin'}{os.pathsep}{search_path()}"
    return [
        Service(name, [CHECKOUT / script, *arguments], told[name], stop_signal="KILL")
        for name, (script, *arguments) in WORKERS.items()
    ]


def all_services(bed: Bed) -> list[Service]:
    return [*storage(bed), *servers(bed), *workers(bed)]


def base_environment() -> dict[str, str]:
    """Services get nothing else of the user's environment."""
    folders = [VENV / "bin", AUTH.home, RECURSOR.home, EDGE.parent, "/usr/bin", "/bin"]
    return {"PATH": os.pathsep.join(map(str, folders)), "LANG": "C.UTF-8"}
