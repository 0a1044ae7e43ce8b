"""What a test bed says of itself, which the checks hold it to."""

import socket
from dataclasses import dataclass
from typing import Any, Self

from .. import api
from ..servers import Server

RECURSORS = ("resolver", "strict")


@dataclass
class Site:
    url: str
    domain: str
    public: bool
    name_servers: dict[str, list[str]]
    hosts: list[dict[str, Any]]
    grafana: bool
    ds: list[str]
    # The test zones.
    zones: list[dict[str, Any]]

    @classmethod
    def at(cls, url: str) -> Self:
        told, zones = api.get(url, "site", {}), api.get(url, "zones", {"with_parents": True})
        domain = told["domain"]
        return cls(
            url.rstrip("/"),
            **{n: told[n] for n in ("domain", "public", "name_servers", "hosts", "grafana")},
            ds=next(zone["ds"] for zone in zones if zone["name"] == domain),
            zones=[zone for zone in zones if zone["name"] not in (".", domain)],
        )

    def servers(self, *roles: str) -> list[Server]:
        """The primary's first, and of each machine IPv4 first."""
        return [
            Server.from_text(text)
            for host in self.hosts
            for role in roles
            for text in host["servers"].get(role, ())
        ]

    def in_reach(self, *roles: str) -> list[Server]:
        return list(filter(has_route, self.servers(*roles)))


def has_route(server: Server) -> bool:
    """From this machine, which may lack IPv6. Nothing is sent."""
    family = socket.AF_INET6 if ":" in server.address else socket.AF_INET
    try:
        with socket.socket(family, socket.SOCK_DGRAM) as probe:
            probe.connect((server.address, server.port))
    except OSError:
        return False
    return True
