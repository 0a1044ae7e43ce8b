"""The rollovers that zones/rollovers.toml asks for, and what is left to do when a drill is over."""

from contextlib import suppress
from datetime import datetime, timedelta

from django.db import transaction
from django.db.models import Q

from pqdns.drills import stages
from pqdns.drills.stages import KeySet, algorithm_of
from pqdns.lookup import NoAnswer
from webapp.drills import starting
from webapp.drills.models import Drill, RolledZone
from webapp.drills.policy import policy, rolling_zone
from webapp.zones.models import Zone

from .. import upkeep
from ..catalogue import Plan, plans
from ..locks import locked
from ..models import StoredKey
from . import serving
from .observing import observe

ACTOR = "the schedule"
# After a drill, its zone stays for a look, and a dual one for the drill that finishes it.
KEPT, KEPT_IF_DUAL = timedelta(days=1), timedelta(days=30)
SCHEDULED_REPORTS_KEPT = timedelta(days=30)
# A roll that a maintainer took back is not tried again at once.
AFTER_A_ROLLBACK = timedelta(days=7)


def look_after(now: datetime) -> None:
    serving.parent_of_drills()
    for name in RolledZone.objects.values_list("name", flat=True):
        with locked(f"roll {name}", wait=False) as is_ours:
            if is_ours:
                _wind_up(name, now)
    # Until the parents are right, a witness would find any zone bogus.
    if all(zone.health == "healthy" for zone in Zone.objects.exclude(server="children")):
        _move_the_rolling_zone(now)
        _roll_old_keys(now)


def _wind_up(name: str, now: datetime) -> None:
    zone, last = RolledZone.objects.get(name=name), Drill.objects.filter(zone=name).latest()
    if not last.ended_at:
        return
    if zone.is_ordinary:
        # A failed roll stays at its stage, which is safe, until a maintainer resumes it.
        if last.state != "failed":
            hand_back(zone)
        return
    is_dual = len({algorithm_of(label) for label in last.roll.stage.content.keys}) > 1
    if zone.is_under_the_domain or now < last.ended_at + (KEPT_IF_DUAL if is_dual else KEPT):
        serving.keep_signed(zone)
        return
    with transaction.atomic():
        # A drill that is being started or resumed on this zone holds the row.
        RolledZone.objects.select_for_update().get(pk=zone.pk)
        if Drill.objects.filter(zone=name).latest().ended_at == last.ended_at:
            serving.remove(zone)


def hand_back(zone: RolledZone) -> None:
    """The keys that it signs with become the zone's own."""
    with locked(f"publish {zone.name}"), transaction.atomic():
        content = zone.content
        keys = StoredKey.objects.filter(zone=zone.name, algorithm=algorithm_of(min(content.keys)))
        keys.update(is_current=Q(label__in=content.key_signers | content.data_signers))
        zone.delete()
    if zone.name in plans():
        upkeep.publish_if_due(plans()[zone.name])


def _move_the_rolling_zone(now: datetime) -> None:
    rolling, name = policy().rolling, rolling_zone()
    (turn, due), *_ = rolling.turns(now)
    last = Drill.objects.filter(zone=name).order_by("started_at").last()
    if last and (last.state not in ("done", "rolled-back") or last.started_at >= turn):
        return
    if last:
        content = last.roll.stage.content
        old = KeySet(content.key_signers, content.data_signers)
    else:
        old = stages.first_keys("algorithm", rolling.algorithms[rolling.algorithms.index(due) - 1])
    if algorithm_of(min(old.ksk)) != due:
        with transaction.atomic():
            Drill.objects.filter(zone=name, ended_at__lt=now - SCHEDULED_REPORTS_KEPT).delete()
            StoredKey.objects.filter(zone=name).exclude(label__in=old.all).delete()
            about = f"It moves between {' and '.join(rolling.algorithms)} for ever"
            defaults = {"ttl": rolling.ttl, "about": about}
            zone, _ = RolledZone.objects.update_or_create(name=name, defaults=defaults)
            starting.begin(zone, "algorithm", stages.lay_out("algorithm", old, due), due, ACTOR)


def _roll_old_keys(now: datetime) -> None:
    busy = set(RolledZone.objects.values_list("name", flat=True))
    room = policy().at_once - len(busy & plans().keys())
    taken_back = Drill.objects.filter(state="rolled-back", ended_at__gt=now - AFTER_A_ROLLBACK)
    healthy = {
        zone.name
        for zone in Zone.objects.filter(case__in=[*policy().cases, "parent"])
        if zone.health == "healthy"
    }
    free = healthy - busy - set(taken_back.values_list("zone", flat=True))
    is_old = Q(ksk=False, made_at__lt=now - timedelta(days=policy().zsk_days))
    is_old |= Q(made_at__lt=now - timedelta(days=policy().ksk_days))
    for key in StoredKey.objects.filter(is_old, zone__in=free, is_current=True).order_by("made_at"):
        if room > 0 and key.zone in free and can_roll(plans()[key.zone]):
            # It is tried again when every server answers.
            with suppress(NoAnswer):
                start_roll(plans()[key.zone], key, ACTOR)
            room, free = room - 1, free - {key.zone}


def can_roll(plan: Plan) -> bool:
    # Two keys of some algorithms never fit in a message.
    has_room = plan.algorithm and not plan.algorithm.combined_key
    return bool(has_room) and plan.case.is_plain and plan.name != "."


def start_roll(plan: Plan, replaced: StoredKey, actor: str, *, is_urgent: bool = False) -> Drill:
    """If it is urgent, it leaves out the first phase, which only watches for the longest TTL."""
    kind, algorithm = "ksk" if replaced.ksk else "zsk", replaced.algorithm
    ttl = observe(plan.name).observed.ttls.data
    with locked(f"publish {plan.name}"), transaction.atomic():
        keys = list(StoredKey.objects.filter(zone=plan.name, algorithm=algorithm, is_current=True))
        for key in keys:
            key.label = key.label or stages.new_label("ksk" if key.ksk else "zsk", algorithm)
            key.save(update_fields=["label"])
        old = KeySet(*(frozenset(k.label for k in keys if k.ksk == ksk) for ksk in (True, False)))
        zone = RolledZone(name=plan.name, is_ordinary=True, ttl=ttl)
        zone.content, zone.parent_ds = old.alone, [key.ds_data for key in keys if key.ksk]
        zone.save()
        laid_out = stages.lay_out(kind, old, algorithm)
        return starting.begin(zone, kind, laid_out, algorithm, actor, position=int(is_urgent))
