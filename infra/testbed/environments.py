"""What each service is told, and which secrets it gets: the same natively and in containers."""

import base64
import json
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from .layout import RECURSORS, Front, Host, Layout, Place
from .paths import ENGINE

COOKIE_SECRET_DIGITS = 32
CACHE_MEGABYTES = {"root": 4, "parent": 12, "children": 64}
Environment = dict[str, str]


@dataclass
class Environments:
    layout: Layout
    settings: Mapping[str, str]
    secrets: Mapping[str, str]

    def of_the_primary(self) -> dict[str, Environment]:
        layout, web = self.layout, self.layout.web
        redis = prefixed(
            LISTEN=layout.redis.address,
            REDIS_PORT=layout.redis.port,
            REDIS_PASSWORD=self.secrets["redis"],
        )
        servers = {
            name: self._recursor(name) if name in RECURSORS else self._primary_server(name)
            for name in layout.primary.fronts
        }
        health = f"http://{web}/api/v1/probes/pool"
        return {
            "redis": redis,
            **servers,
            "edge": self._edge(layout.primary),
            "web": self._django("web", "webapp") | prefixed(LISTEN=web, HEALTH_URL=health),
            "worker": self.signer("worker"),
            "drills": self.signer("drills"),
            "witnesses": self._django("witnesses", "webapp"),
            "scheduler": self._django("scheduler", "webapp"),
            "alerts": self._django("alerts", "signer"),
        }

    def of_a_secondary(self, host: Host) -> dict[str, Environment]:
        def server(name: str) -> Environment:
            return self._powerdns(host, name) | prefixed(
                PRIMARY=self.layout.primary.fronts[name].transfers,
                TRANSFER_KEY=self._transfer_key,
                ZONES=host.folder and host.folder / name,
            )

        return {**{name: server(name) for name in host.fronts}, "edge": self._edge(host)}

    def signer(self, service: str) -> Environment:
        own = prefixed(
            VAULT_KEY=self.secrets["vault"],
            API_KEY=self.secrets["api"],
            SECONDARY_KEY=self.secrets["secondary"],
            TRANSFER_KEY=self._transfer_key,
        )
        return self._django(service, "signer") | own | {"DJANGO_SETTINGS_MODULE": "signer.settings"}

    @property
    def _transfer_key(self) -> str:
        return base64.b64encode(bytes.fromhex(self.secrets["transfer"])).decode()

    def _api_key(self, host: Host) -> str:
        return self.secrets["api" if host is self.layout.primary else "secondary"]

    def _powerdns(self, host: Host, name: str) -> Environment:
        front = host.fronts[name]
        return prefixed(
            LISTEN=", ".join(filter(None, (front.backend.address, front.transfer_address))),
            PORT=front.backend.port,
            ENGINE=ENGINE,
            TRUSTED=host.trusted,
            API_LISTEN=front.api.address,
            API_PORT=front.api.port,
            API_KEY=self._api_key(host),
            HEALTH_URL=f"http://{front.api}/api/v1/servers/localhost",
        )

    def _primary_server(self, name: str) -> Environment:
        primary = self.layout.primary
        return self._powerdns(primary, name) | self._database(primary, f"pdns_{name}")

    def _recursor(self, name: str) -> Environment:
        own = prefixed(
            ROOT_HINTS=self.layout.root_hints,
            TRUST_ANCHOR=self.layout.trust_anchor,
            SOURCE=self.layout.sources[name],
            NEVER_ASKED=json.dumps(self.layout.never_asked),
            SERVERS=json.dumps([n[1:] for n in self.layout.never_asked if n.startswith("!")]),
        )
        mode = prefixed(STRICT=1) if name == "strict" else {}
        return self._powerdns(self.layout.primary, name) | own | mode

    def _edge(self, host: Host) -> Environment:
        return self._database(host, "edge") | prefixed(
            EDGE_NAME=host.name,
            CONTROL=host.control,
            API_KEY=self._api_key(host),
            COOKIE_SECRET=self.secrets["cookie"][:COOKIE_SECRET_DIGITS],
            RUNS_KEY=self.secrets["runs"],
            BEACON=_toml([self.layout.beacon] if host is self.layout.primary else []),
            LISTED=_toml(host.listed),
            OWN=_toml(host.own),
            FRONTS=_toml({name: self._front(name, front) for name, front in host.fronts.items()}),
            HEALTH_URL=f"http://{host.control}/health",
        )

    def _front(self, name: str, front: Front) -> dict[str, object]:
        return {
            "listen": front.listen,
            "proxied": front.proxied,
            "backend": front.backend,
            "cache_megabytes": CACHE_MEGABYTES.get(name),
            "recursive": name in RECURSORS,
            "only_domain": name in RECURSORS and self.layout.is_public and self.layout.domain,
        }

    def _django(self, service: str, role: str) -> Environment:
        layout = self.layout
        redis = f"redis://:{self.secrets['redis']}@{layout.redis}/0"
        return self._database(layout.primary, role) | prefixed(
            **self.settings,
            **layout.more,
            HOSTS=json.dumps([_described(host) for host in layout.hosts]),
            SOURCE=layout.sources.get(service, ""),
            ROOT_HINTS=layout.root_hints,
            TRUST_ANCHOR=layout.trust_anchor,
            DOMAIN=layout.domain,
            URL=layout.url,
            BEACON_PORT=layout.beacon.port,
            RUNS_KEY=self.secrets["runs"],
            SECRET_KEY=self.secrets["django"],
            REDIS_URL=redis,
        )

    def _database(self, host: Host, role: str) -> Environment:
        return prefixed(
            DB_HOST=host.database.address,
            DB_PORT=host.database.port,
            DB_USER=role,
            DB_PASSWORD=self.secrets[role.removeprefix("pdns_")],
        )


def prefixed(**values: object) -> Environment:
    return {f"PQDNS_{name}": str(value) for name, value in values.items()}


def _described(host: Host) -> dict[str, Any]:
    """As webapp/hosts.py reads it."""
    fronts = {
        name: {"local": front.listen[0], "public": front.public, "api": f"http://{front.api}"}
        for name, front in host.fronts.items()
    }
    return {"name": host.name, "control": f"http://{host.control}", "fronts": fronts}


def _toml(value: object) -> str:
    """On one line. A table leaves out what is not set."""
    match value:
        case dict():
            return "{" + ", ".join(f"{k} = {_toml(v)}" for k, v in value.items() if v) + "}"
        case list():
            return f"[{', '.join(map(_toml, value))}]"
        case _:
            return json.dumps(str(value) if isinstance(value, Place) else value)
