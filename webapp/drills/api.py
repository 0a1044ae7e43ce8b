from datetime import datetime
from typing import Literal

from django.db.models import QuerySet
from django.http import HttpRequest
from django.utils import timezone
from ninja import Field, Router, Schema, Status
from ninja.responses import codes_4xx

from pqdns import InputError
from pqdns.drills.choices import UNDER_WAY

from ..errors import Error
from ..maintainers.auth import MAINTAINER, name_of
from . import starting
from .models import AuditEntry, Drill
from .policy import policy, rolling_zone
from .report import Heading, Report, heading, report
from .witnesses import RESERVED_NAMES

router = Router()
LISTED = 50
AUDITED = 1000
MAX_WITNESSES = 30
Order = Literal["pause", "resume", "step", "rollback"]


class Turn(Schema):
    zone: str
    starts_at: datetime
    to: str


class Audited(Schema):
    at: datetime
    actor: str
    action: str
    drill: str


class Sighted(Schema):
    name: str = Field(pattern=r"^[\w][\w .,:#'()-]{0,63}$", description="Anyone can read it.")
    secure: int = Field(default=0, ge=0, le=100)
    insecure: int = Field(default=0, ge=0, le=100)
    bogus: int = Field(default=0, ge=0, le=100)
    failed: int = Field(default=0, ge=0, le=100)


@router.get("", response=list[Heading], summary="List the drills under way, and the latest")
def drills(request: HttpRequest) -> list[Heading]:
    latest = Drill.objects.order_by("-started_at")
    under_way = latest.filter(state__in=UNDER_WAY)
    return [heading(drill) for drill in (*under_way, *latest.exclude(state__in=UNDER_WAY)[:LISTED])]


@router.post("", response={201: Report, codes_4xx: Error}, auth=MAINTAINER, summary="Start a drill")
def start(request: HttpRequest, wishes: starting.Wishes) -> Status[Report]:
    return Status(201, report(starting.start(wishes, name_of(request))))


@router.get("schedule", response=list[Turn], summary="Say when the rolling zone moves")
def schedule(request: HttpRequest) -> list[Turn]:
    """The latest move, and then those to come."""
    turns = policy().rolling.turns(timezone.now())
    return [Turn(zone=rolling_zone(), starts_at=at, to=to) for at, to in turns]


@router.get(
    "audit",
    response={200: list[Audited], codes_4xx: Error},
    auth=MAINTAINER,
    summary="Say who did what",
)
def audit(request: HttpRequest, drill: str = "") -> QuerySet[AuditEntry]:
    entries = AuditEntry.objects.all()
    return (entries.filter(drill=Drill.named(drill).id) if drill else entries)[:AUDITED]


@router.get("{drill}", response={200: Report, codes_4xx: Error}, summary="Get a drill")
def status(request: HttpRequest, drill: str) -> Report:
    return report(Drill.named(drill))


@router.post(
    "{drill}/sightings",
    response={200: Heading, codes_4xx: Error},
    auth=MAINTAINER,
    summary="Add what one more resolver has just seen",
)
def add_sighting(request: HttpRequest, drill: str, sighted: Sighted) -> Heading:
    found = Drill.named(drill)
    if sighted.name.lower() in map(str.lower, RESERVED_NAMES):
        raise InputError(f"{sighted.name!r} is the name of one of our own witnesses")
    names = set(found.phases.values_list("sightings__witness", flat=True))
    if sighted.name not in names:
        if len(names) > MAX_WITNESSES:
            raise InputError(f"a drill takes {MAX_WITNESSES} witnesses")
        AuditEntry.objects.create(actor=name_of(request), action="watch", drill=found.id)
    found.add_sighting(sighted.name, sighted.model_dump(exclude={"name"}))
    return heading(found)


@router.post(
    "{drill}/{order}",
    response={200: Report, codes_4xx: Error},
    auth=MAINTAINER,
    summary="Pause, resume, step or roll back a drill",
)
def give_order(request: HttpRequest, drill: str, order: Order) -> Report:
    return report(starting.give_order(drill, order, name_of(request)))
