"""What is wrong now. A fault becomes an alert once it has lasted."""

from collections.abc import Iterator
from datetime import datetime, timedelta
from typing import Literal

from django.conf import settings
from django.db.models import Q
from django.utils import timezone
from ninja import Schema

from ..drills.models import Drill, RolledZone
from ..hosts import hosts, secondaries
from ..telemetry import findings
from ..zones.models import Zone
from .models import Secondary

Kind = Literal["signatures", "zone", "drill", "secondary", "telemetry", "database"]
# The worker renews signatures at half their lifetime.
SHARE_LEFT = 0.25
OVERDUE = timedelta(seconds=60)
# Rows are lost in a moment, and it must still be a fault when the alert is due.
LOSS_REMEMBERED = timedelta(days=1, hours=1)


class Fault(Schema):
    kind: Kind
    subject: str
    message: str


def faults() -> list[Fault]:
    now = timezone.now()
    return [*_of_zones(now), *_of_drills(now), *_of_secondaries(now), *_of_telemetry(now)]


def _of_zones(now: datetime) -> Iterator[Fault]:
    for zone in Zone.objects.all():
        start, end = zone.published_at, zone.expires_at
        # Some are meant to have expired.
        if start and end and start < end < now + SHARE_LEFT * (end - start):
            message = f"The signatures of {zone.name} end at {_clock(end)}, and are not renewed."
            yield Fault(kind="signatures", subject=zone.name, message=message)
        if zone.health != "healthy":
            cause = zone.problem if zone.health == "broken" else "The worker has not checked it."
            yield Fault(kind="zone", subject=zone.name, message=f"{zone.name}: {cause}")


def _of_drills(now: datetime) -> Iterator[Fault]:
    # A failed one matters for as long as it keeps a zone from its next roll.
    standing = [z.name for z in RolledZone.objects.only("name", "is_ordinary") if z.is_standing]
    for drill in Drill.objects.filter(Q(state="running") | Q(state="failed", zone__in=standing)):
        phase, cause = drill.phase, drill.problem
        if drill.state == "failed" and drill != Drill.objects.filter(zone=drill.zone).latest():
            continue
        awaits_ds = drill.roll.zone_seen_at and not drill.roll.ds_seen_at
        if drill.zone == settings.DOMAIN and drill.state == "running" and awaits_ds:
            # A fault of its own, so that it is sent even if the drill has stalled before.
            ds = ", ".join(RolledZone.objects.get(name=drill.zone).parent_ds)
            message = f"The registrar must now have this DS for {drill.zone} and no other: {ds}"
            yield Fault(kind="drill", subject=f"{drill.id}/registrar", message=message)
            continue
        if not cause and drill.next_turn_at < now - OVERDUE:
            cause = "The worker for drills does not move it."
        if cause or not phase.served_at:
            message = f"Drill {drill.id} on {drill.zone} stands in phase {phase.name}. {cause}"
            yield Fault(kind="drill", subject=f"{drill.id}/{phase.number}", message=message.strip())


def _of_secondaries(now: datetime) -> Iterator[Fault]:
    found = Secondary.objects.in_bulk()
    for name in (host.name for host in secondaries()):
        last = found.get(name, Secondary())
        if last.problem or not last.in_step_at or last.in_step_at < now - OVERDUE:
            when = f"last in step at {_clock(last.in_step_at)}" if last.in_step_at else "it is new"
            message = (
                f"Secondary {name} lags ({when}): {last.problem or 'it is not being checked'}."
            )
            yield Fault(kind="secondary", subject=name, message=message)


def _of_telemetry(now: datetime) -> Iterator[Fault]:
    _, rows = findings.query("SELECT name, reporting, dropped_at FROM findings.edges")
    edges = {row["name"]: row for row in rows}
    for name in (host.name for host in hosts()):
        edge = edges.get(name, {})
        if not edge.get("reporting"):
            yield Fault(kind="telemetry", subject=name, message=f"Edge {name} does not report.")
        if (at := edge.get("dropped_at")) and now - at < LOSS_REMEMBERED:
            message = f"Edge {name} dropped rows of telemetry, the last at {_clock(at)}."
            yield Fault(kind="telemetry", subject=f"{name}/dropped", message=message)


def _clock(moment: datetime) -> str:
    return f"{moment:%Y-%m-%d %H:%M} UTC"
