"""Where the parts of a test bed are. bed.py lays out a local one, and public.py a public one."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

RECURSORS = ("resolver", "strict")
# The servers that a secondary has.
COPIED = ("parent", "children")
DNS_PORT, BACKEND_PORT, API_PORT, POSTGRES_PORT, REDIS_PORT = 53, 5380, 5381, 5453, 6353
BEACON_PORT = 5443


class Place(NamedTuple):
    address: str
    port: int

    def __str__(self) -> str:
        return f"[{self.address}]:{self.port}" if ":" in self.address else "{}:{}".format(*self)


@dataclass
class Front:
    """One PowerDNS, and the edge's sockets before it. An IPv4 socket comes first."""

    listen: list[Place]
    # As the world knows them, which differs behind NAT.
    public: list[Place]
    backend: Place
    api: Place
    # Where secondaries fetch its zones, and its own address on that path.
    transfers: Place | None = None
    transfer_address: str | None = None
    proxied: Place | None = None


@dataclass
class Host:
    """A machine with an edge."""

    name: str
    control: Place
    fronts: dict[str, Front]
    # The database, as this host reaches it.
    database: Place
    # The network that may reach its PowerDNS.
    trusted: str
    # The senders that its edge counts apart, and those that need no cookie.
    own: dict[str, list[str]]
    listed: list[str]
    # Where a secondary keeps its zones.
    folder: Path | None = None


@dataclass
class Layout:
    domain: str
    url: str
    primary: Host
    secondaries: list[Host]
    redis: Place
    web: Place
    # For each service, the address that its DNS queries come from.
    sources: dict[str, str]
    root_hints: Path
    trust_anchor: Path
    # What the recursors may not ask. An entry after "!" is an exception.
    never_asked: list[str]
    # For the webapp, beside the shared settings.
    more: dict[str, str] = field(default_factory=dict)

    @property
    def hosts(self) -> list[Host]:
        return [self.primary, *self.secondaries]

    @property
    def is_public(self) -> bool:
        return "root" not in self.primary.fronts

    @property
    def beacon(self) -> Place:
        return Place(self.primary.fronts["children"].listen[0].address, BEACON_PORT)
