from datetime import datetime

from django.conf import settings
from django.http import HttpRequest
from ninja import Field, Router, Schema

from pqdns.servers import Server

from .. import hosts
from ..maintainers.auth import MAINTAINER
from .faults import Fault, faults
from .models import Secondary

router = Router()


class HostOut(Schema):
    name: str
    servers: dict[str, list[str]] = Field(description="Each is ADDRESS or ADDRESS#PORT.")
    in_step_at: datetime | None = Field(description="When a secondary last had every change.")


class Site(Schema):
    domain: str
    public: bool = Field(description="False under a local test bed's own root.")
    name_servers: dict[str, list[str]] = Field(description="For the registrar, with their glue.")
    hosts: list[HostOut] = Field(description="The primary, and then the secondaries.")
    grafana: bool


@router.get("site", response=Site, summary="Say where the servers are")
def site(request: HttpRequest) -> Site:
    in_step = dict(Secondary.objects.values_list("name", "in_step_at"))
    described = [
        HostOut(
            name=host.name,
            servers={n: [str(Server(*at)) for at in f.public] for n, f in host.fronts.items()},
            in_step_at=in_step.get(host.name),
        )
        for host in hosts.hosts()
    ]
    return Site(
        domain=settings.DOMAIN,
        public=hosts.is_public(),
        name_servers=hosts.name_servers(),
        hosts=described,
        grafana=settings.HAS_GRAFANA,
    )


@router.get("faults", auth=MAINTAINER, response=list[Fault], summary="List what is wrong now")
def list_faults(request: HttpRequest) -> list[Fault]:
    return faults()
