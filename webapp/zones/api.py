from datetime import datetime

from django.db.models import QuerySet
from django.http import HttpRequest
from ninja import Field, Router, Schema, Status
from ninja.responses import codes_4xx

from pqdns import ALGORITHMS, Algorithm

from ..errors import Error
from ..maintainers.auth import MAINTAINER
from ..work import request_work
from .models import Health, Zone

router = Router()


class AlgorithmOut(Schema):
    name: str
    number: int
    public_key_bytes: int
    signature_bytes: int
    status: str
    title: str
    note: str
    library: str
    post_quantum: bool
    experimental_number: bool


class ZoneOut(Schema):
    name: str
    algorithm: str | None
    number: int | None
    case: str
    expect: str = Field(description="What our recursor must find: secure, insecure or bogus.")
    expect_without_algorithm: str = Field(description="And a resolver that lacks the algorithm.")
    about: str
    health: Health = Field(description="Whether the last check found what is expected.")
    problem: str
    checked_at: datetime | None
    serial: int | None
    published_at: datetime | None
    expires_at: datetime | None
    ds: list[str]


@router.get("algorithms", response=list[AlgorithmOut], summary="List the algorithms")
def algorithms(request: HttpRequest) -> list[Algorithm]:
    return list(ALGORITHMS)


@router.get("zones", response=list[ZoneOut], summary="List the test zones and their health")
def zones(request: HttpRequest, with_parents: bool = False) -> QuerySet[Zone]:
    """`with_parents` adds the root and the parent."""
    return Zone.objects.all() if with_parents else Zone.objects.filter(server="children")


@router.post(
    "zones/{name}/resign",
    response={202: None, codes_4xx: Error},
    auth=MAINTAINER,
    summary="Have a zone signed and published afresh",
)
def resign(request: HttpRequest, name: str) -> Status[None]:
    request_work("resign", Zone.named(name).name)
    return Status(202, None)
