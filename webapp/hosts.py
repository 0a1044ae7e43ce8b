"""The machines of this test bed and their servers, as infra/testbed describes them."""

from functools import cache

from django.conf import settings
from django.http import HttpRequest
from pydantic import BaseModel, TypeAdapter

from pqdns.servers import DNS_PORT, Server

Place = tuple[str, int]


class Front(BaseModel):
    # Where our own parts ask it, and where the world does. An IPv4 address comes first.
    local: Place
    public: list[Place]
    api: str

    @property
    def addresses(self) -> list[str]:
        """Those that a delegation can name."""
        return [address for address, port in self.public if port == DNS_PORT]


class Host(BaseModel):
    name: str
    control: str
    fronts: dict[str, Front]


@cache
def hosts() -> list[Host]:
    """The primary, and then the secondaries."""
    return TypeAdapter(list[Host]).validate_json(settings.HOSTS)


def primary() -> Host:
    return hosts()[0]


def secondaries() -> list[Host]:
    return hosts()[1:]


def is_public() -> bool:
    return "root" not in primary().fronts


def ours(server: str) -> Server:
    """For this service to ask, from the address that the edge knows it by."""
    return Server(*primary().fronts[server].local, source=settings.SOURCE or None)


def shown(server: str) -> Server:
    """For a visitor to ask."""
    return Server(*primary().fronts[server].public[0])


def addresses_of(server: str) -> list[str]:
    return [address for host in hosts() for address in host.fronts[server].addresses]


def name_servers() -> dict[str, list[str]]:
    """The domain's, with their glue. A registrar wants a name for each machine."""
    if not is_public():
        return {f"ns.{settings.DOMAIN}": addresses_of("parent")}
    return {f"{host.name}.{settings.DOMAIN}": host.fronts["parent"].addresses for host in hosts()}


def for_pages(request: HttpRequest) -> dict[str, object]:
    return {
        "servers": {name: shown(name) for name in primary().fronts},
        "is_public": is_public(),
        "has_grafana": settings.HAS_GRAFANA,
    }
