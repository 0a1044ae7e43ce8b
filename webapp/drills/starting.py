"""Starts drills and gives them orders. The worker does the rest."""

from django.conf import settings
from django.db import transaction
from django.utils import timezone
from ninja import Field, Schema
from ninja.errors import HttpError
from pydantic import ConfigDict

from pqdns import InputError, algorithm_named
from pqdns.drills import engine, stages
from pqdns.drills.choices import METHODS, MISTAKES, SEQUELS, TTLS, UNDER_WAY
from pqdns.drills.stages import Stage, algorithm_of

from .models import AuditEntry, Drill, RolledZone, new_drill_id

MAX_UNDER_WAY = 50
# The worker has 24 threads for drills, and a slow signing holds one.
MAX_SLOW = 8


class Wishes(Schema):
    model_config = ConfigDict(extra="forbid")
    kind: str = Field(description=", ".join(METHODS))
    source: str | None = Field(default=None, alias="from", description="The first algorithm.")
    to: str | None = Field(default=None, description="For the kinds algorithm and dual.")
    after: str | None = Field(default=None, description="For finish and undo: a dual drill's id.")
    method: str | None = None
    ttl: int | None = Field(default=None, ge=TTLS[0], le=TTLS[-1], description="Default: 5.")
    mistake: str | None = Field(default=None, description=", ".join(MISTAKES))
    paused: bool = False


def start(wishes: Wishes, actor: str) -> Drill:
    if (kind := wishes.kind.strip().lower()) not in METHODS:
        raise InputError(f"{kind[:40]!r} is not a kind of drill; choose from {', '.join(METHODS)}")
    drill_id = new_drill_id()
    with transaction.atomic():
        zone, laid_out, to = (
            _sequel(kind, wishes) if kind in SEQUELS else _fresh(kind, wishes, drill_id)
        )
        _check_room(laid_out)
        return begin(zone, kind, laid_out, to, actor, wishes, drill_id)


def begin(
    zone: RolledZone,
    kind: str,
    laid_out: tuple[Stage, ...],
    to: str,
    actor: str,
    wishes: Wishes | None = None,
    drill_id: str | None = None,
    *,
    position: int = 0,
) -> Drill:
    wishes = wishes or Wishes(kind=kind)
    at_first = {algorithm_of(label) for label in laid_out[0].content.keys}
    drill = Drill(
        id=drill_id or new_drill_id(),
        zone=zone.name,
        kind=kind,
        method=wishes.method or METHODS[kind][0],
        from_algorithm=min(at_first - {to} or at_first),
        to_algorithm=to,
        ttl=zone.ttl,
        mistake=wishes.mistake,
    )
    drill.keep(engine.Roll(laid_out, "paused" if wishes.paused else "running", position))
    AuditEntry.objects.create(actor=actor, action="start", drill=drill.id)
    return drill


def give_order(drill_id: str, order: str, actor: str) -> Drill:
    with transaction.atomic():
        drill = Drill.named(drill_id, for_update=True)
        roll = engine.obey(drill.roll, order)
        if drill.state == "failed" and not _zone_for_update(drill):
            raise InputError("this drill is over, and its zone has been cleared away")
        drill.next_turn_at, drill.problem = timezone.now(), ""
        drill.keep(roll)
        AuditEntry.objects.create(actor=actor, action=order, drill=drill.id)
    return drill


def _fresh(kind: str, wishes: Wishes, drill_id: str) -> tuple[RolledZone, tuple[Stage, ...], str]:
    if wishes.after:
        raise InputError(f"only {' and '.join(SEQUELS)} carry on after another drill")
    if not wishes.source:
        raise InputError("say which algorithm the zone starts from")
    source = algorithm_named(wishes.source).name
    to = algorithm_named(wishes.to).name if wishes.to else source
    old = stages.first_keys(kind, source)
    laid_out = stages.lay_out(kind, old, to, wishes.method, wishes.mistake)
    zone = RolledZone.objects.create(
        name=f"{drill_id}.drill.{settings.DOMAIN}",
        ttl=wishes.ttl or TTLS[0],
        about=f"The zone of drill {drill_id}",
    )
    return zone, laid_out, to


def _sequel(kind: str, wishes: Wishes) -> tuple[RolledZone, tuple[Stage, ...], str]:
    if not wishes.after:
        raise InputError(f"to {kind} a dual drill, say which one to carry on after")
    if wishes.source or wishes.to or wishes.ttl or wishes.method not in (None, *METHODS[kind]):
        raise InputError(f"{kind} takes its algorithms, method and TTL from the dual drill")
    dual = Drill.named(wishes.after.strip())
    if (dual.kind, dual.state) != ("dual", "done"):
        raise InputError(f"drill {dual.id} is not a dual drill that is done")
    if not (zone := _zone_for_update(dual)):
        raise InputError(f"the zone of drill {dual.id} has been cleared away")
    if (
        later := Drill.objects.filter(zone=dual.zone)
        .exclude(id=dual.id)
        .exclude(state="rolled-back")
        .first()
    ):
        raise InputError(f"drill {later.id} has carried on after {dual.id} already")
    kept = dual.to_algorithm if kind == "finish" else dual.from_algorithm
    return zone, stages.lay_out_exit(dual.roll.stage.content, kept, wishes.mistake), kept


def _zone_for_update(drill: Drill) -> RolledZone | None:
    return RolledZone.objects.select_for_update().filter(name=drill.zone).first()


def _check_room(laid_out: tuple[Stage, ...]) -> None:
    def is_slow(*names: str) -> bool:
        return not all(algorithm_named(name).signs_online for name in names)

    others = list(
        Drill.objects.filter(state__in=UNDER_WAY).values_list("from_algorithm", "to_algorithm")
    )
    if len(others) >= MAX_UNDER_WAY:
        raise HttpError(429, f"{MAX_UNDER_WAY} drills are under way; let one end first")
    ours = {algorithm_of(label) for stage in laid_out for label in stage.content.keys}
    if is_slow(*ours) and sum(is_slow(*pair) for pair in others) >= MAX_SLOW:
        raise HttpError(
            429, f"{MAX_SLOW} drills with slow signatures are under way; let one end first"
        )
