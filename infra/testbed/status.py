"""What runs and where, and whether the zones are healthy."""

import json
import socket
import urllib.request
from typing import Any

from . import supervisor
from .bed import DOMAIN, Bed
from .services import Service, all_services

TIMEOUT_SECONDS = 5
PROBLEMS_SHOWN = 10
NOT_CHECKED = "It has not been checked lately."


def is_listening(service: Service) -> bool:
    try:
        for place in service.sockets:
            socket.create_connection(place, TIMEOUT_SECONDS).close()
    except OSError:
        return False
    return True


def fetch_zones(bed: Bed) -> list[dict[str, Any]]:
    """With the root and the parent. Empty if the API does not answer."""
    return list(_fetch(bed, "zones?with_parents=true") or [])


def probes_ready(bed: Bed) -> int:
    return int((_fetch(bed, "probes/pool") or {}).get("ready", 0))


def _fetch(bed: Bed, path: str) -> Any:
    without_proxy = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    try:
        with without_proxy.open(f"{bed.url}/api/v1/{path}", timeout=TIMEOUT_SECONDS) as reply:
            return json.load(reply)
    except OSError:
        return None


def gather(bed: Bed) -> dict[str, Any]:
    processes = supervisor.processes(bed)
    services = []
    for service in all_services(bed) if bed.secrets else []:
        pid = processes.get(service.name, {}).get("pid") or None
        address, port = service.sockets[0] if service.sockets else (None, None)
        services.append(
            {
                "name": service.name,
                "up": bool(pid) and is_listening(service),
                "pid": pid,
                "address": address,
                "port": port,
            }
        )
    zones = fetch_zones(bed) if processes else []
    is_up = bool(processes) and all(service["up"] for service in services)
    return {
        "up": is_up,
        "healthy": is_up and bool(zones) and all(zone["health"] == "healthy" for zone in zones),
        "domain": DOMAIN,
        "web": bed.url,
        "auth": _public(bed, "children"),
        "resolver": _public(bed, "resolver"),
        "strict_resolver": _public(bed, "strict"),
        "secondaries": [
            {"name": host.name} | {name: f.listen[0]._asdict() for name, f in host.fronts.items()}
            for host in bed.layout.secondaries
        ],
        "probes_ready": probes_ready(bed) if processes else 0,
        "root_hints": str(bed.root_hints),
        "trust_anchor": str(bed.trust_anchor),
        "data": str(bed.folder),
        "services": services,
        "parents": [zone for zone in zones if zone["name"] in (".", DOMAIN)],
        "zones": [zone for zone in zones if zone["name"] not in (".", DOMAIN)],
    }


def _public(bed: Bed, server: str) -> dict[str, Any]:
    ipv4, *ipv6 = (
        {"address": address, "port": port}
        for address, port in bed.layout.primary.fronts[server].listen
    )
    return {**ipv4, "ipv6": next(iter(ipv6), None)}


def describe(bed: Bed, status: dict[str, Any]) -> str:
    if not any(service["pid"] for service in status["services"]):
        return "The test bed is down. Start it with ./testbed up"
    lines = []
    for service in status["services"]:
        where = f"{service['address']}:{service['port']}" if service["port"] else ""
        state = "up" if service["up"] else f"DOWN  see {bed.logs}/{service['name']}.log"
        lines.append(f"{service['name']:<13} {where:<18} {state}")
    healthy = sum(zone["health"] == "healthy" for zone in status["zones"])
    lines.append(f"\n{healthy} of {len(status['zones'])} zones are healthy.")
    return "\n".join(lines + problems(status["parents"] + status["zones"]))


def problems(zones: list[dict[str, Any]]) -> list[str]:
    lines = [
        f"  {zone['name']} {zone['problem'] if zone['health'] == 'broken' else NOT_CHECKED}"
        for zone in zones
        if zone["health"] != "healthy"
    ]
    more = len(lines) - PROBLEMS_SHOWN
    return lines[:PROBLEMS_SHOWN] + ([f"  And {more} more."] if more > 0 else [])
